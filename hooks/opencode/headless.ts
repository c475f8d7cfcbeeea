import { parse } from "jsonc-parser";
import type { HeadlessClient } from "../../core/agent/headless.ts";
import { parseJsonLines, toObject, toText } from "../../core/util/json.ts";

const AGENT_NAME = "debrief-background";

export const headless: HeadlessClient = {
  program: "opencode",
  // Without `--title`, OpenCode generates one with a second request.
  buildArgs: (_systemPrompt, model) => [
    ...["run", "--pure", "--agent", AGENT_NAME, "--title", "Debrief", "--format", "json"],
    ...model ? ["--model", model] : [],
  ],
  buildEnv(systemPrompt, env) {
    const config = toObject(parse(env.OPENCODE_CONFIG_CONTENT ?? ""));
    const agent = { [AGENT_NAME]: { mode: "primary", prompt: systemPrompt, permission: { "*": "deny" } } };
    return {
      OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, agent, share: "disabled" }),
      OPENCODE_DB: ":memory:",
      OPENCODE_DISABLE_PROJECT_CONFIG: "1",
      OPENCODE_DISABLE_CLAUDE_CODE: "1",
      // OpenCode prefers this variable to its working directory.
      PWD: undefined,
    };
  },
  parseResponse(stdout) {
    const events = parseJsonLines(stdout);
    const { name, data } = toObject(events.find(({ type }) => type === "error")?.error);
    if (name) throw new Error(toText(toObject(data).message) || toText(name));
    return events.map(({ type, part }) => type === "text" ? toText(toObject(part).text) : "").join("");
  },
};

import type { HeadlessClient } from "../../core/agent/headless.ts";
import { parseJsonLines, toObject } from "../../core/util/json.ts";

export const headless: HeadlessClient = {
  program: "codex",
  // Codex cannot be run without tools, so it gets no shell and a read-only sandbox. It adds stdin to the prompt.
  buildArgs: (systemPrompt, model) => [
    ...["exec", "--json", "--ephemeral", "--disable", "hooks", "--disable", "shell_tool", "--sandbox", "read-only"],
    ...["--skip-git-repo-check", "-c", "project_doc_max_bytes=0", "-c", 'web_search="disabled"'],
    ...model ? ["--model", model] : [],
    systemPrompt,
  ],
  parseResponse(stdout) {
    const events = parseJsonLines(stdout);
    const failed = events.find(({ type }) => type === "turn.failed");
    if (failed) throw new Error(String(toObject(failed.error).message));
    return String(
      events.map(({ item }) => toObject(item)).findLast(({ type }) => type === "agent_message")?.text ?? "",
    );
  },
};

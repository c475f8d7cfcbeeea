import * as v from "valibot";
import type { Host } from "../../core/system/host.ts";
import { createCommand } from "../../core/system/process.ts";
import { toObject } from "../../core/util/json.ts";
import { parseWithSchema } from "../../core/util/schema.ts";
import { withTimeout } from "../../core/util/time.ts";
import { VERSION } from "../../core/version.ts";

const APP_SERVER_TIMEOUT_MS = 20_000;

const Approval = v.object({
  sourcePath: v.string(),
  command: v.nullish(v.string()),
  enabled: v.boolean(),
  trustStatus: v.string(),
});
export type Approval = v.InferOutput<typeof Approval>;

const HooksListResponse = v.object({ result: v.object({ data: v.tuple([v.object({ hooks: v.array(Approval) })]) }) });

/** Lists the hooks that Codex loads in `directory`; only Codex can verify an approval's hash. Runs no session or hook. */
export async function queryApprovals(host: Host, program: string, directory: string): Promise<Approval[]> {
  const offlineFlags = ["analytics.enabled", "features.plugins", "features.apps"].flatMap((
    key,
  ) => ["-c", `${key}=false`]);
  const stdio = { stdin: "piped", stdout: "piped", stderr: "null" } as const;
  const child = createCommand(program, host.env, { args: ["app-server", ...offlineFlags], cwd: host.home, ...stdio })
    .spawn();
  const writer = child.stdin.getWriter();
  const sendMessage = (message: object): Promise<void> =>
    writer.write(new TextEncoder().encode(JSON.stringify(message) + "\n"));

  async function requestHooks(): Promise<Approval[]> {
    await sendMessage({ id: 1, method: "initialize", params: { clientInfo: { name: "debrief", version: VERSION } } });
    let partialLine = "";
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      const lines = (partialLine + text).split("\n");
      partialLine = lines.pop() ?? "";
      for (const message of lines.filter((line) => line.startsWith("{")).map((line) => toObject(JSON.parse(line)))) {
        if (message.id === 2) {
          return parseWithSchema(HooksListResponse, message, "the hooks/list response").result.data[0].hooks;
        }
        if (message.id !== 1) continue;
        await sendMessage({ method: "initialized" });
        await sendMessage({ id: 2, method: "hooks/list", params: { cwds: [directory] } });
      }
    }
    throw new Error("the app server exited without a response");
  }

  try {
    const approvals = await withTimeout(APP_SERVER_TIMEOUT_MS, requestHooks());
    if (!approvals) throw new Error("the app server timed out");
    return approvals;
  } finally {
    // The server exits when its stdin closes.
    writer.close().catch(() => {});
  }
}

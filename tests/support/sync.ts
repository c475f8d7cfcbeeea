import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { createSandbox, type Sandbox } from "./sandbox.ts";
import { createClaudeSession, type SessionOptions } from "./session.ts";
import { type Backend, startSyncServer } from "./sync_server.ts";

export const SECRET = "s3cr3t-of-the-team";

export const getConfigPath = (sandbox: Sandbox) => join(sandbox.store, "config.json");

/** Merges `fields` into the `sync` section, as a manual edit would. */
export function editSyncConfig(sandbox: Sandbox, fields: object) {
  sandbox.write(getConfigPath(sandbox), {
    sync: { ...JSON.parse(sandbox.read(getConfigPath(sandbox)) ?? "{}").sync, ...fields },
  });
}

/** Returns the `setup` arguments for a server, with `SECRET` as the credential. */
export function buildSetupArgs({ backend, url }: { backend: Pick<Backend, "name">; url: string }, ...flags: string[]) {
  const credentialArgs = backend.name === "otlp"
    ? ["--header", `Authorization: Bearer ${SECRET}`]
    : ["--cookie", `sso=${SECRET}`];
  return ["setup", `--${backend.name}`, url, ...credentialArgs, ...flags];
}

/** Creates a sandbox that syncs to a dedicated server. Declare it with `await using`. */
export async function createConnectedSandbox<B extends Backend>(backend: B, ...flags: string[]) {
  const [sandbox, server] = [createSandbox(), startSyncServer(backend)];
  await sandbox.runSuccessfully(buildSetupArgs(server, ...flags));
  server.requests.length = 0;
  return {
    sandbox,
    server,
    backend,
    /** Runs `debrief sync`, and returns its exit code and JSON output. */
    async sync(...flags: string[]) {
      const { code, out, err } = await sandbox.run(["sync", "--json", ...flags]);
      if (!out) throw new Error(err);
      return { code, ...JSON.parse(out) };
    },
    async [Symbol.asyncDispose]() {
      await sandbox.runSuccessfully(["setup", "--off"]);
      await server[Symbol.asyncDispose]();
      await sandbox[Symbol.asyncDispose]();
      assertEquals(server.malformed, []);
    },
  };
}

/** Like `createConnectedSandbox`, with conversations enabled if `backend` supports them. */
export const enableSyncForAll = <B extends Backend>(backend: B) =>
  createConnectedSandbox(backend, ...backend.name === "codemie" ? ["--conversations", "yes"] : []);

/** Creates a session whose timestamps start now, so that sync consent covers it. */
export const createSyncedSession = (sandbox: Sandbox, options?: SessionOptions) =>
  createClaudeSession(sandbox, { start: Date.now(), stepMs: 1, ...options });

/** Writes `count` transcripts that predate the setup, each with distinct metrics. */
export function writePastSessions(sandbox: Sandbox, count: number) {
  const start = Date.now() - 86_400_000;
  return Array.from({ length: count }, (_, i) => {
    const session = createClaudeSession(sandbox, { id: `past-${i}`, start: start + i * 10_000 });
    session.appendUserRow(`Task ${i}`);
    session.appendEdit(join(sandbox.project, `file-${i}.ts`));
    if (i % 2) session.appendToolCall("Bash", { failed: true, output: "Exit code 1" });
    session.appendReply("Done.", { output_tokens: 100 + i }, i % 3 ? undefined : "claude-haiku-4-5");
    return session;
  });
}

/** Asserts that each field of `totals` equals the same field of `report --json`. */
export async function assertAsReported(sandbox: Sandbox, totals: object) {
  const reported = (await sandbox.runJson(["report"])).totals;
  assertEquals(totals, Object.fromEntries(Object.keys(totals).map((name) => [name, reported[name]])));
}

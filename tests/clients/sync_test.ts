import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { join } from "@std/path";
import { quoteShellArg } from "../../core/util/text.ts";
import { findExecutable, installCondaPackage, ROOT } from "../../tools/provide.ts";
import { PLUGIN_DIR } from "../../tools/write_plugin.ts";
import { createOtlpBackend, sumDataPoints } from "../support/otlp.ts";
import { createSandbox, type Sandbox, waitUntil } from "../support/sandbox.ts";
import { assertAsReported, buildSetupArgs, SECRET, writePastSessions } from "../support/sync.ts";
import { createDelayFault, startSyncServer } from "../support/sync_server.ts";
import { claude, openClaude } from "./claude.ts";
import { addToPath } from "./driver.ts";
import { sendPrompts, withAgents } from "./harness.ts";

function findFreePort() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

// otel-tui embeds the Collector's OTLP receiver and bearer token check. Its only output is a terminal UI.
Deno.test("sync delivers the report's totals to the Collector's OTLP receiver", async () => {
  await using sandbox = createSandbox();
  const program = findExecutable("tmux") ?? join(installCondaPackage("tmux"), "tmux");
  const runTmux = async (...args: string[]) =>
    (await sandbox.exec(program, ["-S", join(sandbox.rootDir, "tmux"), ...args], { env: { AUTH_TOKEN: SECRET } })).out;
  const waitForScreen = (pattern: RegExp) =>
    waitUntil(`${pattern}`, async () => pattern.exec(await runTmux("capture-pane", "-p")));
  const port = findFreePort();
  const receiver = quoteShellArg(join(installCondaPackage("otel-tui=0.7.1"), "otel-tui"));
  const flags = `--host 127.0.0.1 --http ${port} --grpc ${findFreePort()} --disable-internal-metrics`;
  await runTmux("new-session", "-d", "-x", "220", "-y", "200", `exec ${receiver} ${flags}`);
  try {
    const url = `http://127.0.0.1:${port}`;
    await waitUntil("the receiver", async () => /401/.test((await sandbox.run(["setup", "--otlp", url])).err));
    await sandbox.runSuccessfully(buildSetupArgs({ backend: { name: "otlp" }, url }));
    writePastSessions(sandbox, 3);
    assertEquals((await sandbox.runJson(["sync", "--past"])).records, { accepted: 3, refused: 0 });

    await waitForScreen(/Traces/);
    await runTmux("send-keys", "Tab");
    const { input: table } = await waitForScreen(/(debrief\.session\.info[^]*){3}debrief\.tool_calls/);
    const points = [];
    // Each row's details name the metric, then its values. No row has the name of the one above it.
    for (const [index, [, name = ""]] of [...table.matchAll(/^.debrief +(\S+) +(?:Sum|Gauge)/gm)].entries()) {
      await runTmux("send-keys", ...index ? ["m", "Down"] : ["Down", "Up"]);
      await waitForScreen(new RegExp(`name: ${name} `));
      // That frame may be incomplete. It is complete once the next frame, with the details focused, has started.
      await runTmux("send-keys", "d");
      const { input: details } = await waitForScreen(/╔═+Details/);
      for (const [, int, double] of details.matchAll(/int: (\d+)[^]*?double: ([\d.]+)/g)) {
        points.push({ name, value: Number(int) + Number(double) });
      }
    }
    // The screen has six decimals.
    const { cost_usd, ...totals } = sumDataPoints(points);
    await assertAsReported(sandbox, totals);
    assertEquals(totals.sessions, 3);
    assert(Math.abs(Number(cost_usd) - (await sandbox.runJson(["report"])).totals.cost_usd) < 1e-5);
  } finally {
    // The receiver ignores SIGHUP.
    Deno.kill(Number(await runTmux("display-message", "-p", "#{pane_pid}")), "SIGKILL");
  }
});

const PLUGINS: Record<string, (sandbox: Sandbox) => string> = {
  "as it is shipped": () => join(ROOT, PLUGIN_DIR),
  // Claude Code does not wait for asynchronous hooks, so only this variant exercises the timeout.
  "made synchronous, with 1.5 s to run"(sandbox) {
    for (const file of [".claude-plugin/plugin.json", "hooks/hooks.json"]) {
      const text = Deno.readTextFileSync(join(ROOT, PLUGIN_DIR, file));
      sandbox.write(join(sandbox.rootDir, "plugin", file), text.replaceAll('"async": true', '"async": false'));
    }
    return join(sandbox.rootDir, "plugin");
  },
};

for (const [variant, preparePlugin] of Object.entries(PLUGINS)) {
  Deno.test(`claude: a session's end syncs to a server that takes 5 s, from the plugin ${variant}`, () =>
    withAgents([claude], async (sandbox, model) => {
      await using server = startSyncServer(createOtlpBackend());
      await sandbox.runSuccessfully(buildSetupArgs(server));
      server.fault = () => createDelayFault(5000);
      addToPath(sandbox, model, { debrief: sandbox.binary });
      const session = openClaude(sandbox, { args: ["--plugin-dir", preparePlugin(sandbox)] });
      await sendPrompts(sandbox, claude, session, "one", "two");
      await session.close();

      // Only the detached worker that the hook started can send this.
      const hasEnded = () =>
        [...server.backend.series.values()].some(({ attributes }) =>
          attributes["debrief.session.status"] === "completed"
        );
      assertEquals(hasEnded(), false);
      await waitUntil("the session's end to arrive", hasEnded);
      assertNotMatch(session.output(), /hook.*(failed|cancelled)/i);
      assertEquals(server.backend.totals().prompts, 2);
      await assertAsReported(sandbox, server.backend.totals());
      await sandbox.waitForWorker();
      assertMatch(
        await sandbox.runSuccessfully(["status", "--session", session.id()]),
        /Sync: +✓ Connected \(last: \w+ ago\)\n/,
      );
    }));
}

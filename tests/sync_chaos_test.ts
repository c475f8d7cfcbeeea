import { assertEquals } from "@std/assert";
import { createCodemieBackend } from "./support/codemie.ts";
import { createOtlpBackend } from "./support/otlp.ts";
import { waitUntil } from "./support/sandbox.ts";
import { assertAsReported, editSyncConfig, enableSyncForAll, writePastSessions } from "./support/sync.ts";
import { createDelayFault, createStatusFault, type Fault, FAULTS } from "./support/sync_server.ts";

for (const createBackend of [createOtlpBackend, createCodemieBackend]) {
  const { name } = createBackend();
  Deno.test(`sync delivers 1,000 sessions to ${name} without duplicates despite faults, kills and concurrency`, async () => {
    await using fixture = await enableSyncForAll(createBackend());
    const { sandbox, server } = fixture;
    writePastSessions(sandbox, 1000);
    editSyncConfig(sandbox, { timeout_seconds: 0.5 });
    let seed = 8;
    const generateRandom = () => (seed = seed * 48271 % 0x7fffffff) / 0x7fffffff;
    const senders = new Set<Deno.ChildProcess>();
    function killSender(child: Deno.ChildProcess) {
      try {
        child.kill("SIGKILL");
      } catch {
        // The process has already exited.
      }
    }
    const killAll = () => senders.forEach(killSender);
    const faults: Fault[] = [
      ...Object.values(FAULTS),
      createStatusFault(401),
      createDelayFault(700),
      (acceptRequest) => (killAll(), acceptRequest()),
      (acceptRequest) => (setTimeout(killAll, generateRandom() * 10), acceptRequest()),
    ];
    // Each fault occurs twice, in a seeded order. OTLP needs 10 successful requests in total, and CodeMie 4,000.
    const plan = [...faults, ...faults].map((fault) => ({ fault, position: generateRandom() }))
      .sort((a, b) => a.position - b.position);
    const [faultCount, requestSpan] = [plan.length, name === "otlp" ? 5 : 3900];
    server.fault = ({ body }) => {
      const isProbe = body.name === "debrief_connection_test" || body.resourceMetrics?.length === 0;
      const successCount = server.requests.length - (faultCount - plan.length);
      return !isProbe && successCount > (plan[0]?.position ?? 1) * requestSpan && plan.shift()?.fault;
    };

    let hasQueuedAll = false;
    async function runSender(killAfterMs?: number) {
      const child = sandbox.spawn(sandbox.binary, ["sync", "--json", ...hasQueuedAll ? [] : ["--past"]]);
      senders.add(child);
      const timer = killAfterMs && setTimeout(() => killSender(child), killAfterMs);
      await child.stdin.close();
      const { code, stdout } = await child.output();
      senders.delete(child);
      clearTimeout(timer);
      hasQueuedAll ||= server.requests.length > 0;
      if (new TextDecoder().decode(stdout).includes('"paused"')) await sandbox.run(["setup"]);
      return code;
    }
    for (let round = 1; round < 4; round++) {
      await Promise.all([0, 1].map(() => runSender(round * 400 * (1 + generateRandom()))));
    }
    await waitUntil("the queue to empty", () => {
      // Only the stall faults need the short timeout. Raise it afterward, so that a slow machine does not time out.
      if (!plan.length) editSyncConfig(sandbox, { timeout_seconds: 60 });
      return Promise.all([runSender(), runSender()]).then((codes) => codes.includes(0));
    }, 600_000);

    assertEquals(plan, []);
    const totals = fixture.backend.totals();
    assertEquals(totals.sessions, 1000);
    await assertAsReported(sandbox, totals);
    assertEquals((await fixture.sync("--past")).records, { accepted: 0, refused: 0 });
  });
}

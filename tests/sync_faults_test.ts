// Tests sync against failing servers.
import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { parseRetryAfter } from "../core/sync/http.ts";
import { computeBackoffMs } from "../core/sync/sender.ts";
import { DAY_MS, HOUR_MS } from "../core/util/time.ts";
import { createCodemieBackend } from "./support/codemie.ts";
import { createOtlpBackend } from "./support/otlp.ts";
import { waitUntil } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";
import {
  assertAsReported,
  createConnectedSandbox,
  createSyncedSession,
  editSyncConfig,
  enableSyncForAll,
  SECRET,
  writePastSessions,
} from "./support/sync.ts";
import { createStatusFault, FAULTS } from "./support/sync_server.ts";

for (const createBackend of [createOtlpBackend, createCodemieBackend]) {
  const { name } = createBackend();
  Deno.test(`sync keeps a record queued through each ${name} server failure`, async () => {
    await using fixture = await enableSyncForAll(createBackend());
    const { sandbox, server } = fixture;
    writePastSessions(sandbox, 1);
    await server.down(async () => assertMatch((await fixture.sync("--past")).last_error, /refused/i));
    const expectedErrors = [/429/, /500/, /503/, /login page/, /./, /timed out after/, /timed out after/];
    for (const [index, fault] of Object.values(FAULTS).entries()) {
      editSyncConfig(sandbox, { timeout_seconds: index < 5 ? 60 : 0.3 });
      server.fault = () => fault;
      const { code, queued, refused, line } = await fixture.sync();
      assertEquals([code, queued, refused], [1, 1, 0]);
      assertMatch(line, /^✗ Failing \(last success: never\) \| 1 session queued \| /);
      assertMatch(line, expectedErrors[index] ?? /^$/);
    }
    server.fault = () => undefined;
    editSyncConfig(sandbox, { timeout_seconds: 60 });
    const { code, state, last_error } = await fixture.sync();
    assertEquals([code, state, last_error], [0, "connected", undefined]);
    await assertAsReported(sandbox, fixture.backend.totals());
  });
}

Deno.test("concurrent sync commands send each increment once", async () => {
  await using fixture = await createConnectedSandbox(createCodemieBackend());
  writePastSessions(fixture.sandbox, 30);
  await Promise.all([fixture.sync("--past"), fixture.sync("--past"), fixture.sandbox.waitForWorker()]);
  assertEquals([fixture.backend.metrics.length, fixture.backend.once().length], [90, 90]);
});

Deno.test("hooks respond while the worker is blocked on a request", async () => {
  await using fixture = await createConnectedSandbox(createOtlpBackend());
  const { sandbox, server } = fixture;
  editSyncConfig(sandbox, { timeout_seconds: 120 });
  const gate = Promise.withResolvers<void>();
  server.fault = () => (acceptRequest) => gate.promise.then(acceptRequest);
  const session = createSyncedSession(sandbox);
  await session.start();
  await waitUntil("the first request", () => server.requests.length);
  await session.sendPrompt("Hello");
  await session.compact();
  await session.runHook("SessionEnd");
  assertMatch(
    await sandbox.runSuccessfully(["status", "--session", session.id]),
    /nothing sent yet \| 1 session queued/,
  );
  gate.resolve();
  await sandbox.waitForWorker();
  await assertAsReported(sandbox, fixture.backend.totals());
});

Deno.test("retry delay", async (test) => {
  await using fixture = await createConnectedSandbox(createOtlpBackend());
  const { sandbox, server } = fixture;
  writePastSessions(sandbox, 1);

  await test.step("worker backs off after repeated failures", async () => {
    server.fault = () => createStatusFault(503);
    await fixture.sync("--past");
    for (let i = 0; i < 4; i++) await fixture.sync();
    assert(server.requests.splice(0).length >= 5);
    await sandbox.waitForWorker();
    assertEquals(server.requests, []);
  });

  await test.step("sync honors Retry-After", async () => {
    server.fault = () => createStatusFault(429, { "retry-after": "7200" });
    await fixture.sync();
    const { retry_at, queued } = await fixture.sync();
    assertEquals([server.requests.length, queued], [1, 1]);
    assert(Date.parse(retry_at) > Date.now() + 1.5 * HOUR_MS);
  });
});

Deno.test("computeBackoffMs grows exponentially up to one hour", () => {
  assertEquals([1, 2, 3, 8, 2000].map((count) => computeBackoffMs(count, 1)), [250, 1000, 4000, HOUR_MS, HOUR_MS]);
});

Deno.test("parseRetryAfter converts seconds or a date to a delay of at most one day", () => {
  const headers = ["30", "Thu, 01 Jan 1970 00:01:00 GMT", "99999999", "soon", null];
  assertEquals(headers.map((header) => parseRetryAfter(header, 0)), [30_000, 60_000, DAY_MS, 0, 0]);
});

Deno.test("sync pauses after a 401 until setup renews the credentials", async () => {
  await using fixture = await createConnectedSandbox(createCodemieBackend());
  const { sandbox, server } = fixture;
  writePastSessions(sandbox, 2);
  server.fault = ({ headers }) =>
    headers.get("cookie") !== "sso=fresh" && createStatusFault(401, {}, `${SECRET} has expired`);
  await fixture.sync("--past");
  await sandbox.waitForWorker();
  const { line } = await fixture.sync();
  assertMatch(line, /Paused until `debrief setup` renews the login.*2 sessions queued.*401: \[hidden\] has expired/);
  assertEquals(server.requests.length, 1);
  assertNotMatch(
    sandbox.readLog() + await sandbox.runSuccessfully(["config"]) + await sandbox.runSuccessfully(["config", "--json"]),
    /s3cr3t/,
  );

  assertMatch((await createClaudeSession(sandbox).start()).user, /sync is paused.*debrief setup/);
  await sandbox.waitForWorker();

  await sandbox.runSuccessfully(["setup", "--cookie", "@-"], { stdin: "Cookie: sso=fresh\r\n" });
  const { state, queued } = await fixture.sync();
  // Three records of each past session, and one of the session that started during the pause. They are counted on the
  // server, because the hook's detached worker can start late and send them before `sync` does.
  assertEquals([state, queued, fixture.backend.metrics.length], ["connected", 0, 7]);
  assertNotMatch((await createClaudeSession(sandbox).start()).user, /paused/);
});

for (const code of [400, 500]) {
  Deno.test(`sync isolates a record that always gets HTTP ${code}`, async () => {
    await using fixture = await createConnectedSandbox(createOtlpBackend());
    const { sandbox, server } = fixture;
    writePastSessions(sandbox, 9);
    server.fault = ({ body }) => JSON.stringify(body).includes("past-3") && createStatusFault(code);
    const { records, refused, queued, line } = await fixture.sync("--past");
    assertEquals([records.accepted, refused, queued], code === 400 ? [8, 1, 0] : [8, 0, 1]);
    assertMatch(line, code === 400 ? /✓ Connected.*1 session refused \(HTTP 400: No\)/ : /HTTP 500/);
    server.fault = () => undefined;
    assertEquals((await fixture.sync()).records.accepted, code === 400 ? 0 : 1);
    assertEquals((await fixture.sync("--refused")).refused, 0);
    await assertAsReported(sandbox, fixture.backend.totals());
  });
}

Deno.test("sync handles an OTLP partial success", async (test) => {
  await using fixture = await createConnectedSandbox(createOtlpBackend());
  const { sandbox, server } = fixture;
  const createPartialSuccessFault = (rejectedDataPoints: string) => () => () =>
    Response.json({ partialSuccess: { rejectedDataPoints, errorMessage: "too old" } });
  writePastSessions(sandbox, 2);

  await test.step("by rejecting the batch if points were rejected", async () => {
    server.fault = createPartialSuccessFault("3");
    assertMatch(
      (await fixture.sync("--past")).line,
      /2 sessions refused \(the server rejected 3 data points: too old\)/,
    );
    await fixture.sync();
    assertEquals(server.requests.length, 1);
  });

  await test.step("by accepting the batch if it is only a warning", async () => {
    server.fault = createPartialSuccessFault("0");
    assertEquals((await fixture.sync("--refused")).records, { accepted: 2, refused: 0 });
  });
});

// Tests which records are sent, and when.
import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { runJob } from "../core/jobs/handlers.ts";
import { getSessionKey, updateSession } from "../core/sessions/state.ts";
import { purgeOutboxEntries } from "../core/sync/purge.ts";
import { listFilesRecursively } from "../core/system/fs.ts";
import { DAY_MS } from "../core/util/time.ts";
import { AGENTS } from "../hooks/registry.ts";
import { createCodemieBackend } from "./support/codemie.ts";
import { createOtlpBackend, listDataPoints } from "./support/otlp.ts";
import type { Sandbox } from "./support/sandbox.ts";
import { createClaudeSession, type SimulatedSession } from "./support/session.ts";
import {
  assertAsReported,
  createConnectedSandbox,
  createSyncedSession,
  editSyncConfig,
  enableSyncForAll,
  SECRET,
  writePastSessions,
} from "./support/sync.ts";
import { createStatusFault } from "./support/sync_server.ts";

const TOKEN = "ghp_" + "a1B2c3D4e5F6".repeat(3);

/** Ends a turn with the checkpoint interval already elapsed. */
async function triggerCheckpoint(sandbox: Sandbox, session: SimulatedSession) {
  const key = getSessionKey("claude", session.id);
  await updateSession(sandbox.createHost(), key, (stored) => Promise.resolve(stored && { ...stored, checkpointAt: 0 }));
  await session.runHook("Stop");
  await sandbox.waitForWorker();
}

const readOutboxText = (sandbox: Sandbox) =>
  listFilesRecursively(join(sandbox.store, "outbox"), "").map(sandbox.read).join();

Deno.test("worker sends the report's totals to OTLP at each start, checkpoint and end", async () => {
  await using fixture = await createConnectedSandbox(createOtlpBackend());
  const { sandbox, backend, server } = fixture;
  const listStatuses = () =>
    server.requests.flatMap(({ body }) => [...listDataPoints(body)]).flatMap((point) =>
      point.attributes["debrief.session.status"] ?? []
    );
  const session = createSyncedSession(sandbox);
  await session.start();
  await sandbox.waitForWorker();
  assertEquals(listStatuses(), ["started"]);

  await session.sendPrompt("Rename the zebra table");
  session.appendEdit(join(sandbox.project, "giraffe.ts"));
  await triggerCheckpoint(sandbox, session);
  await assertAsReported(sandbox, backend.totals());
  await session.end();
  await session.start("resume");
  await sandbox.waitForWorker();
  session.appendRow({ type: "user", gitBranch: "other", message: { role: "user", content: "No, that's wrong." } });
  session.appendToolCall("Bash", { failed: true });
  await session.end();

  assertEquals(listStatuses(), ["started", "started", "completed", "started", "completed"]);
  await assertAsReported(sandbox, backend.totals());
  const tokens = [...backend.series.values()].find(({ name }) => name.endsWith("usage.output_tokens"));
  assertEquals(tokens?.attributes, {
    "gen_ai.conversation.id": session.id,
    "gen_ai.agent.name": "claude",
    "vcs.repository.name": "project",
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "anthropic",
    "gen_ai.response.model": "claude-sonnet-4-5",
    "gen_ai.token.modality": "unknown",
  });
  assertNotMatch(JSON.stringify(server.requests), /zebra|giraffe|wrong|debrief-\w+\/home/);
  assertEquals(server.requests[0]?.headers.get("authorization"), `Bearer ${SECRET}`);
  assertMatch(
    await sandbox.runSuccessfully(["status", "--session", session.id]),
    /Sync: +✓ Connected \(last: \d+[sm] ago\)/,
  );
  assertEquals((await fixture.sync()).records.accepted, 0);
});

Deno.test("worker sends each CodeMie increment once, grouped by branch", async () => {
  await using fixture = await createConnectedSandbox(createCodemieBackend());
  const { sandbox, backend, server } = fixture;
  const session = createSyncedSession(sandbox);
  await session.start();
  await sandbox.waitForWorker();
  await session.sendPrompt("Rename the zebra table");
  session.appendEdit(join(sandbox.project, "a.ts"));
  await triggerCheckpoint(sandbox, session);
  session.appendEdit(join(sandbox.project, "a.ts"));
  session.appendRow({ type: "user", gitBranch: "größe", message: { role: "user", content: "Go on" } });
  await session.end();
  await session.end();
  await fixture.sync("--past");

  assertEquals(
    backend.metrics.map((
      metric,
    ) => [metric.status ?? metric.branch, metric.total_user_prompts, metric.tool_names, metric.files_modified]),
    [
      ["started", undefined, undefined, undefined],
      ["main", 1, ["Edit"], 1],
      ["main", 0, ["Edit"], 0],
      ["größe", 1, [], 0],
      ["completed", undefined, undefined, undefined],
    ],
  );
  const { tokens: _, ...counts } = backend.totals();
  await assertAsReported(sandbox, counts);
  assertNotMatch(JSON.stringify(server.requests) + readOutboxText(sandbox), /zebra|conversations/);
  assertEquals(server.requests[0]?.headers.get("cookie"), `sso=${SECRET}`);
});

Deno.test("worker sends only redacted message text from after the conversation consent", async () => {
  await using fixture = await createConnectedSandbox(createCodemieBackend());
  const { sandbox, backend, server } = fixture;
  const session = createSyncedSession(sandbox);
  await session.start();
  await session.sendPrompt("Said in private");
  await sandbox.runSuccessfully(["setup", "--conversations", "yes"]);
  const resumedSession = createSyncedSession(sandbox, { id: session.id });
  resumedSession.appendUserRow(`Log in with ${TOKEN}`, { uuid: "second" });
  // This row advances the reply IDs past those already in the transcript.
  resumedSession.appendRow({ type: "system" });
  resumedSession.appendToolCall("Bash", { input: { command: "cat giraffe" }, output: "giraffe", failed: true });
  resumedSession.appendReply(`I used ${TOKEN} for that.`);
  await session.end();

  assertEquals(backend.entries(session.id).map(({ role, history_index, message }) => [role, history_index, message]), [
    ["User", 1, "Log in with [redacted]"],
    ["Assistant", 1, "I used [redacted] for that."],
  ]);
  const [, { thoughts, output_tokens }] = backend.entries(session.id);
  assertEquals([thoughts.length, thoughts[0].author_name, thoughts[0].error, output_tokens], [1, "Bash", true, 100]);
  assertNotMatch(JSON.stringify(server.requests), /private|giraffe|ghp_/);
  assertNotMatch(readOutboxText(sandbox), /Log in/);
});

Deno.test("sync sends past sessions only on request, and only for selected projects", async () => {
  await using fixture = await createConnectedSandbox(createOtlpBackend());
  const { sandbox, backend, server } = fixture;
  const [pastSession] = writePastSessions(sandbox, 3);
  createClaudeSession(sandbox, { start: Date.now() - 30 * 86_400_000 }).appendUserRow("Long ago");
  sandbox.write("../other/.git/HEAD", "");
  const other = createSyncedSession(sandbox, { cwd: join(sandbox.home, "other") });
  for (const session of [pastSession, other]) {
    await session?.start("resume");
    await session?.sendPrompt("Hello");
    await session?.end();
  }
  await fixture.sync();
  assertEquals(server.requests, []);
  assertMatch(await sandbox.runSuccessfully(["status", "--session", other.id]), /Sync: +off for this project/);

  assertEquals((await fixture.sync("--since", "7d")).records.accepted, 3);
  assertEquals((await fixture.sync("--past")).records.accepted, 1);
  await assertAsReported(sandbox, backend.totals());
  assert(!JSON.stringify(server.requests).includes(other.id));
});

for (const createBackend of [createOtlpBackend, createCodemieBackend]) {
  const { name } = createBackend();
  Deno.test(`sync --dry-run prints exactly the requests that sync then sends to ${name}`, async () => {
    await using fixture = await enableSyncForAll(createBackend());
    const { sandbox, server } = fixture;
    writePastSessions(sandbox, 3);
    const open = createSyncedSession(sandbox);
    await open.sendPrompt("Still going");
    await sandbox.waitForWorker();

    const jsonOutput = await sandbox.runSuccessfully(["sync", "--past", "--dry-run", "--json"]);
    const textOutput = await sandbox.runSuccessfully(["sync", "--past", "--dry-run"]);
    assertStringIncludes(textOutput, `POST ${server.url}/v1/metrics\n`);
    assert(!(jsonOutput + textOutput).includes(SECRET));
    assertEquals([server.requests, readOutboxText(sandbox).includes("past-")], [[], false]);

    await sandbox.runSuccessfully(["sync", "--past"]);
    const plannedRequests = jsonOutput.trim().split("\n").map((line) => JSON.parse(line));
    assertEquals(
      plannedRequests.map(({ method, url, body }) => [method, url, body]),
      server.requests.map(({ method, path, body }) => [method, server.url + path, body]),
    );
    for (const [header, value] of Object.entries(plannedRequests[0].headers)) {
      assertEquals(value, server.requests[0]?.headers.get(header)?.replace(/.*s3cr3t.*/, "[hidden]"));
    }
    await assertAsReported(sandbox, fixture.backend.totals());
  });
}

Deno.test("revoking consent deletes the unsent records that it covered", async () => {
  await using fixture = await enableSyncForAll(createCodemieBackend());
  const { sandbox, server } = fixture;
  writePastSessions(sandbox, 2);
  server.fault = ({ method }) => method === "PUT" && createStatusFault(503);
  await fixture.sync("--past");
  assertStringIncludes(readOutboxText(sandbox), "Task 1");
  editSyncConfig(sandbox, { conversations_since: null });
  server.requests.length = 0;
  assertEquals([(await fixture.sync()).queued, server.requests], [0, []]);
  assertNotMatch(readOutboxText(sandbox), /Task/);

  writePastSessions(sandbox, 3);
  await server.down(() => fixture.sync("--past"));
  assertMatch(await sandbox.runSuccessfully(["setup", "--without", "."]), /Erased unsent records of \d session/);
  assertNotMatch(readOutboxText(sandbox), /codemie_cli/);
});

Deno.test("purgeOutboxEntries removes every outbox file of a session", async () => {
  await using fixture = await createConnectedSandbox(createOtlpBackend());
  writePastSessions(fixture.sandbox, 2);
  await fixture.server.down(() => fixture.sync("--past"));
  purgeOutboxEntries(fixture.sandbox.createHost(), "claude-past-0");
  assertEquals(
    listFilesRecursively(join(fixture.sandbox.store, "outbox"), "").filter((path) => path.includes("past-0")),
    [],
  );
  assertEquals((await fixture.sync()).records.accepted, 1);
});

Deno.test("worker sends an abandoned session as interrupted, including its running tool call", async () => {
  await using fixture = await createConnectedSandbox(createCodemieBackend());
  const { sandbox, backend } = fixture;
  const session = createSyncedSession(sandbox);
  await session.sendPrompt("Build it");
  session.appendReply([{ type: "tool_use", id: "running", name: "Bash", input: {} }]);
  await triggerCheckpoint(sandbox, session);
  assertEquals([backend.totals().prompts, backend.totals().tool_calls], [1, 0]);
  const app = { ...sandbox.createHost(() => Date.now() + 2 * DAY_MS), agents: AGENTS };
  await runJob(app, { kind: "close", key: getSessionKey("claude", session.id) });
  await sandbox.waitForWorker();
  assertEquals([backend.metrics.at(-1).status, backend.totals().tool_calls], ["interrupted", 1]);
});

// Debrief 0.1.0 wrote the ledgers in `parser_upgrade.json`. To write them again, set RELEASED_BINARY to that release.
import { assertEquals } from "@std/assert";
import { basename, join } from "@std/path";
import { refreshHistory } from "../core/history/refresh.ts";
import { buildReport } from "../core/history/report.ts";
import { listFilesRecursively, removePath } from "../core/system/fs.ts";
import { AGENTS } from "../hooks/registry.ts";
import { ROOT } from "../tools/provide.ts";
import { createSandbox, POSIX, type Sandbox } from "./support/sandbox.ts";
import { createOtlpBackend } from "./support/otlp.ts";
import { createConnectedSandbox } from "./support/sync.ts";
import { claudeRows, codexRows, formatRows, piRows, START } from "./support/transcript_rows.ts";

const FIXTURE_PATH = join(ROOT, "tests", "testdata", "parser_upgrade.json");
const PI_PARENT = ".pi/agent/sessions/project/2026-10-14T09-00-00-000Z_parent";
const PI_CHILD = `${PI_PARENT}/run/run-0/session.jsonl`;
const CORRECTION = "No, that's wrong, use pnpm";
const { createHeader, createTurn } = codexRows;

/** Each input count is another power of two, so a total shows which replies it includes. */
const TRANSCRIPTS = {
  ".claude/projects/p/first.jsonl": [
    claudeRows.createPrompt("1", "add a cart"),
    claudeRows.createReply("1", { input: 1 }),
  ],
  ".claude/projects/p/second.jsonl": [
    claudeRows.createPrompt("2", "add a tax"),
    claudeRows.createReply("2", { input: 2 }),
  ],
  ".codex/sessions/parent.jsonl": [createHeader("parent"), ...createTurn("1", "publish it", 4)],
  ".codex/sessions/review.jsonl": [
    createHeader("review", { thread_source: "guardian_review", session_id: "parent" }),
    ...createTurn("2", CORRECTION, 8),
  ],
  ".codex/sessions/import.jsonl": [createHeader("import"), ...createTurn("external-import-turn-1", "add a cart", 0)],
  [`${PI_PARENT}.jsonl`]: [
    piRows.createHeader("parent"),
    ...piRows.createTurn("1", "review the cart", 16),
    { type: "message", id: "result", message: { role: "toolResult", toolName: "subagent", usage: { input: 32 } } },
  ],
  [PI_CHILD]: [piRows.createHeader("child"), ...piRows.createTurn("2", "Task: read cart.ts", 32)],
};

function writeTranscripts(sandbox: Sandbox) {
  Object.entries(TRANSCRIPTS).forEach(([path, rows], index) =>
    sandbox.write(join(sandbox.home, path), formatRows(rows, { start: START + index * 60_000 }))
  );
}

async function writeFixture(binary: string) {
  await using sandbox = createSandbox({ binary });
  writeTranscripts(sandbox);
  const readLedgers = () =>
    Object.fromEntries(
      listFilesRecursively(join(sandbox.store, "ledgers"), ".json").sort().map((
        path,
      ) => [basename(path), sandbox.read(path)]),
    );
  await sandbox.runSuccessfully(["report", "--all-projects"]);
  const reported = readLedgers();
  await sandbox.runSuccessfully(["purge", "--all", "--yes"]);
  const text = JSON.stringify({ reported, purged: readLedgers() }, null, 2);
  Deno.writeTextFileSync(FIXTURE_PATH, text.replaceAll(sandbox.home, "$HOME") + "\n");
}

const releasedBinary = Deno.env.get("RELEASED_BINARY");
if (releasedBinary) await writeFixture(releasedBinary);

function writeReleasedLedgers(sandbox: Sandbox, state: "reported" | "purged") {
  const ledgers = JSON.parse(Deno.readTextFileSync(FIXTURE_PATH).replaceAll("$HOME", sandbox.home))[state];
  for (const [name, text] of Object.entries(ledgers)) sandbox.write(join(sandbox.store, "ledgers", name), text);
}

async function getCounts(sandbox: Sandbox) {
  const { sessions, errors } = await refreshHistory({ ...sandbox.createHost(), agents: AGENTS });
  assertEquals(errors, []);
  const { totals } = buildReport(sessions, "day");
  return { sessions: totals.sessions, prompts: totals.prompts, input: totals.tokens.input };
}

const CORRECT_COUNTS = { sessions: 4, prompts: 4, input: 63 };

Deno.test("refreshHistory repairs released ledgers to the totals of a first read", POSIX, async () => {
  await using sandbox = createSandbox();
  writeTranscripts(sandbox);
  assertEquals(await getCounts(sandbox), CORRECT_COUNTS);
  removePath(sandbox.store);
  writeReleasedLedgers(sandbox, "reported");
  assertEquals(await getCounts(sandbox), CORRECT_COUNTS);
  for (const path of [...Object.keys(TRANSCRIPTS), ".debrief/index.json"]) removePath(join(sandbox.home, path));
  assertEquals(await getCounts(sandbox), CORRECT_COUNTS);
});

Deno.test("refreshHistory keeps released ledgers whose transcripts are gone", POSIX, async () => {
  await using sandbox = createSandbox();
  writeReleasedLedgers(sandbox, "reported");
  assertEquals(await getCounts(sandbox), { sessions: 7, prompts: 7, input: 93 });
});

Deno.test("refreshHistory moves a thread into a parent whose transcript is gone", POSIX, async () => {
  await using sandbox = createSandbox();
  writeTranscripts(sandbox);
  writeReleasedLedgers(sandbox, "reported");
  removePath(join(sandbox.home, ".codex/sessions/parent.jsonl"));
  assertEquals(await getCounts(sandbox), CORRECT_COUNTS);
});

Deno.test("refreshHistory does not restore a purged thread in its parent", POSIX, async () => {
  await using sandbox = createSandbox();
  writeTranscripts(sandbox);
  writeReleasedLedgers(sandbox, "purged");
  assertEquals(await getCounts(sandbox), { sessions: 0, prompts: 0, input: 0 });
});

Deno.test("sync does not send a thread again under its parent", POSIX, async () => {
  await using connection = await createConnectedSandbox(createOtlpBackend());
  const { sandbox, backend, sync } = connection;
  const writeRollout = (id, header, input, offsetMs) =>
    sandbox.write(
      join(sandbox.home, `.codex/sessions/${id}.jsonl`),
      formatRows([createHeader(id, { cwd: sandbox.project, ...header }), ...createTurn(id, "publish it", input)], {
        start: START + offsetMs,
      }),
    );
  writeRollout("parent", {}, 4, 0);
  // Without its source the thread is a session, as it was for 0.1.0.
  writeRollout("review", {}, 8, 60_000);
  await sync("--past");
  assertEquals(backend.totals().tokens.input, 12);

  const threadHeader = { thread_source: "guardian_review", session_id: "parent" };
  const threadPath = writeRollout("review", threadHeader, 8, 60_000);
  writeRollout("unsent", threadHeader, 16, 120_000);
  removePath(join(sandbox.store, "index.json"));
  await sync("--past");
  assertEquals(backend.totals().tokens.input, 28);
  removePath(threadPath);
  await sync("--past");
  assertEquals(backend.totals().tokens.input, 28);
});

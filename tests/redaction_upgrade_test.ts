// A store whose text was redacted by the weaker rules of an earlier release.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { listFilesRecursively } from "../core/system/fs.ts";
import { appendChecksum, hasValidChecksum } from "../core/util/checksum.ts";
import { createCodemieBackend } from "./support/codemie.ts";
import { createSandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";
import { createConnectedSandbox, createSyncedSession } from "./support/sync.ts";
import { createStatusFault } from "./support/sync_server.ts";

const PLACEHOLDER = "PLACEHOLDER";
const SECRET = "zq81xv55";
const PROMPT = `Remember: never commit MAPS_KEY ${PLACEHOLDER} again.`;
const REDACTED = "[redacted] again";

const listReflections = (sandbox) =>
  listFilesRecursively(join(sandbox.project, ".claude", "reflections"), ".md").filter((path) =>
    !path.endsWith("index.md")
  );
const listFiles = (sandbox) => [...listFilesRecursively(sandbox.store, ".json"), ...listReflections(sandbox)];
const listLeakingFiles = (sandbox) => listFiles(sandbox).filter((path) => sandbox.read(path).includes(SECRET));

/** Replaces the placeholder in every stored file with an unredacted secret, and removes the upgrade marker. */
function downgradeStore(sandbox) {
  for (const path of listFiles(sandbox)) {
    const text = sandbox.read(path).replaceAll(` ${PLACEHOLDER}`, `=${SECRET}`);
    sandbox.write(path, path.endsWith(".md") ? appendChecksum(text.replace(/\n<!--.*\n$/, "")) : text);
  }
  Deno.removeSync(join(sandbox.store, "locks", "redacted-2"));
}

/** Stores a secret in a session's quote and handover, an inbox signal, a proposal, its evidence and a reflection. */
async function createOldStore(sandbox) {
  await sandbox.runSuccessfully(["reflect", "on"]);
  const session = createClaudeSession(sandbox);
  session.appendUserRow(PROMPT);
  await session.compact();
  await sandbox.waitForWorker();
  const [{ ref }] = (await sandbox.runJson(["reflect", "digest"])).signals;
  await sandbox.runSuccessfully(["reflect", "propose"], {
    stdin: JSON.stringify({ proposals: [{ rule: PROMPT, evidence: [ref] }] }),
  });
  session.appendUserRow(`No, that's wrong. ${PROMPT}`);
  await session.runHook("Stop");
  await sandbox.waitForWorker();
  downgradeStore(sandbox);
  assertEquals(listLeakingFiles(sandbox).length, 3);
  return session;
}

Deno.test("worker redacts old sessions, inboxes and unedited reflections", async () => {
  await using sandbox = createSandbox();
  await createOldStore(sandbox);
  await sandbox.waitForWorker();
  assertEquals(listLeakingFiles(sandbox), []);
  const reflection = sandbox.read(listReflections(sandbox)[0]);
  assertStringIncludes(reflection, "MAPS\\_KEY=\\[redacted\\] again.”");
  assert(hasValidChecksum(reflection));
});

Deno.test("worker leaves an edited reflection unchanged", async () => {
  await using sandbox = createSandbox();
  await createOldStore(sandbox);
  const [path] = listReflections(sandbox);
  const editedText = `My note\n${sandbox.read(path)}`;
  sandbox.write(path, editedText);
  await sandbox.waitForWorker();
  assertEquals([listLeakingFiles(sandbox), sandbox.read(path)], [[path], editedText]);
});

Deno.test("worker redacts a damaged inbox after it is repaired", async () => {
  await using sandbox = createSandbox();
  await createOldStore(sandbox);
  const [path] = listFilesRecursively(sandbox.store, "inbox.json");
  const text = sandbox.read(path);
  sandbox.write(path, `${text}{`);
  await sandbox.waitForWorker();
  assertEquals(listLeakingFiles(sandbox), [path]);
  sandbox.write(path, text);
  await sandbox.waitForWorker();
  assertEquals(listLeakingFiles(sandbox), []);
});

const OUTPUTS = {
  "PreCompact hook": (_sandbox, session) => session.runHook("PreCompact", { trigger: "manual" }),
  "SessionStart hook": async (_sandbox, session) => (await session.start("compact")).model,
  "handover": (sandbox, session) => sandbox.runSuccessfully(["handover", "--json", "--session", session.id]),
  "reflect digest": (sandbox) => sandbox.runSuccessfully(["reflect", "digest", "--json"]),
  "reflect review": (sandbox) => sandbox.runSuccessfully(["reflect", "review", "--json"]),
};
for (const [name, getOutput] of Object.entries(OUTPUTS)) {
  Deno.test(`${name} redacts old quotes before the worker has run`, async () => {
    await using sandbox = createSandbox();
    const session = await createOldStore(sandbox);
    // A compaction that repeats the last one within seconds gets no response.
    const [path] = listFilesRecursively(join(sandbox.store, "sessions"), ".json");
    sandbox.write(path, { ...JSON.parse(sandbox.read(path)), lastResponse: undefined });
    const output = await getOutput(sandbox, session);
    assertStringIncludes(output, REDACTED);
    assert(!output.includes(SECRET), output);
  });
}

Deno.test("sync redacts an old queued conversation", async () => {
  await using team = await createConnectedSandbox(createCodemieBackend(), "--conversations", "yes");
  const { sandbox, backend, server } = team;
  server.fault = () => createStatusFault(503);
  const session = createSyncedSession(sandbox);
  await session.start();
  await session.sendPrompt(PROMPT);
  await session.end();
  downgradeStore(sandbox);
  assert(listLeakingFiles(sandbox).some((path) => path.includes("outbox")));
  assert(!(await sandbox.runSuccessfully(["sync", "--dry-run"])).includes(SECRET));
  await sandbox.waitForWorker();
  assertEquals(listLeakingFiles(sandbox), []);
  server.fault = () => undefined;
  await team.sync();
  assertStringIncludes(backend.entries(session.id)[0].message, REDACTED);
});

// The store layout table, and the guarantees that all stored documents share.
import { assert, assertEquals, assertThrows } from "@std/assert";
import { basename, dirname, join } from "@std/path";
import * as fc from "fast-check";
import { openBackgroundQueue } from "../core/feedback/background_queue.ts";
import { readLedger, saveLedger } from "../core/history/ledger.ts";
import { openCheckHookRecords } from "../core/install/check_hook_files.ts";
import { openCopyRecords } from "../core/install/copies.ts";
import { findProject } from "../core/projects/discovery.ts";
import { enqueueNotice } from "../core/projects/notices.ts";
import { openReceipts } from "../core/projects/receipts.ts";
import { updateRegistry } from "../core/projects/registry_file.ts";
import { listStoreFiles } from "../core/purge/store_files.ts";
import { writeTombstone } from "../core/purge/tombstones.ts";
import { recordCompactionThreshold } from "../core/reminders/compaction_threshold.ts";
import { openInbox } from "../core/rules/inbox.ts";
import { openRules } from "../core/rules/rule_store.ts";
import { getTombstonePath } from "../core/sessions/purged.ts";
import { readSession, saveSession } from "../core/sessions/state.ts";
import { openDailyQuota } from "../core/store/daily_quota.ts";
import { type JsonDocument, NewerVersionError } from "../core/store/document.ts";
import { matchStorePath, STORE_FILE_TYPES } from "../core/store/identification.ts";
import { STORE_LAYOUT, type StoreFileName } from "../core/store/layout.ts";
import { migrateLedgerV1, migrateSessionV1 } from "../core/store/migrations.ts";
import { readSyncConfig } from "../core/sync/config.ts";
import { updateHealth } from "../core/sync/health.ts";
import { updateOutboxEntry } from "../core/sync/outbox.ts";
import { listFilesRecursively, removePath } from "../core/system/fs.ts";
import { isObject } from "../core/util/json.ts";
import { AGENTS } from "../hooks/registry.ts";
import { OPEN_SESSION_ID, restoreHome } from "./characterization/store_fixture.ts";
import { assertContainsValues, readTestdata } from "./characterization/testdata.ts";
import { createOtlpBackend } from "./support/otlp.ts";
import { createSandbox, POSIX } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";
import { startSyncServer } from "./support/sync_server.ts";

const KEY = `claude-${OPEN_SESSION_ID}`;

function requireValue<T>(value: T | undefined) {
  assert(value !== undefined, "Expected a value, got undefined");
  return value;
}

/** Restores the version 1 store with a tombstone added. */
function restoreStore() {
  const [sandbox, server] = [createSandbox(), startSyncServer(createOtlpBackend())];
  restoreHome(sandbox, server.url, readTestdata("store_v1/otlp.txt"));
  const app = { ...sandbox.createHost(), agents: AGENTS };
  sandbox.write(getTombstonePath(app, sandbox.project), { version: 1, entries: [1], copies: [2] });
  findProject(app);
  openCheckHookRecords(app).update(({ files }) =>
    files.push({ agent: "claude", path: join(app.claudeConfigDir, "settings.json"), emptyContainers: [] })
  );
  const paths = listFilesRecursively(sandbox.store, "");
  const findPath = (name: StoreFileName) =>
    requireValue(paths.find((path) => {
      const { type, key = KEY } = matchStorePath(app, path) ?? {};
      return type === STORE_LAYOUT[name] && key === KEY;
    }));
  return {
    sandbox,
    app,
    root: sandbox.project,
    paths,
    findPath,
    async [Symbol.asyncDispose]() {
      await using _server = server;
      await using _sandbox = sandbox;
      // The worker that runs at disposal then has nothing to do.
      removePath(sandbox.store);
    },
  };
}

const readJson = (path: string) => JSON.parse(Deno.readTextFileSync(path));
const touchDocument = (document: JsonDocument<object>) =>
  document.update((data) => Object.assign(data, { touched: 1 }));

/** Reads and saves each document type through the code that owns it. */
const REWRITERS: { [Name in StoreFileName]?: (store: ReturnType<typeof restoreStore>) => unknown } = {
  session: ({ app }) => saveSession(app, requireValue(readSession(app, KEY))),
  ledger: ({ app }) => saveLedger(app, requireValue(readLedger(app, KEY))),
  tombstone: ({ app, root }) => writeTombstone(app, root, [], console.error),
  globalRules: ({ app, root }) => touchDocument(openRules(app, root, "all")),
  projectRegistry: ({ app }) => updateRegistry(app, (registry) => Object.assign(registry, { touched: 1 })),
  projectRules: ({ app, root }) => touchDocument(openRules(app, root, "project")),
  inbox: ({ app, root }) => touchDocument(openInbox(app, root)),
  notices: ({ app, root }) => enqueueNotice(app, root, "topic", "line"),
  outboxEntry: ({ app, findPath }) =>
    updateOutboxEntry(
      app,
      basename(dirname(dirname(findPath("outboxEntry")))),
      KEY,
      (entry) => ({ ...requireValue(entry), asked: 1 }),
    ),
  syncHealth: ({ app }) => updateHealth(app, requireValue(readSyncConfig(app)), { success: 1 }),
  dailyQuotas: ({ app, findPath }) => {
    const now = () => new Date(`${readJson(findPath("dailyQuotas")).day}T12:00`).getTime();
    return openDailyQuota({ ...app, now }, "test", 1).tryConsume();
  },
  compactionThresholds: ({ app }) =>
    recordCompactionThreshold(app, requireValue(app.agents[0]), { tokens: 1, model: "test", compacted: 0 }, 1),
  backgroundQueue: ({ app }) => touchDocument(openBackgroundQueue(app)),
  receipts: ({ app }) => touchDocument(openReceipts(app)),
  checkHooks: ({ app }) => touchDocument(openCheckHookRecords(app)),
  copyRecords: ({ app }) => touchDocument(openCopyRecords(app)),
};

/** Returns a copy of `value` with `transform` applied to each object. `name` is the key that has the object. */
function mapObjects(value: unknown, transform: (object: object, name: string) => object, name = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => mapObjects(item, transform));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, child]) => [key, mapObjects(child, transform, key)]);
  return transform(Object.fromEntries(entries), name);
}

const reverseKeys = (value: unknown) =>
  mapObjects(value, (object) => Object.fromEntries(Object.entries(object).reverse()));

/** Adds a uniquely numbered field to each object, except the maps whose values are not numbers. */
function addUnknownFields(value: unknown) {
  let fieldCount = 0;
  const isMap = (name: string) => ["cursors", "lines", "kept", "files"].includes(name);
  return mapObjects(value, (object, name) => isMap(name) ? object : { ...object, futureField: ++fieldCount });
}

const listUnknownFields = (path: string) => JSON.stringify(readJson(path)).match(/"futureField":\d+/g)?.sort();

Deno.test("STORE_LAYOUT equals the table in docs/formats.md", () => {
  const page = Deno.readTextFileSync(new URL("../docs/formats.md", import.meta.url));
  const rows = page.split("\n## ")[1]?.match(/^\| `.*/gm) ?? [];
  assertEquals(
    rows.map((row) => row.split("|").slice(1, 5).map((cell) => cell.trim())),
    STORE_FILE_TYPES.map((
      type,
    ) => [`\`${type.path}\``, type.category, type.purgeLabel ?? "", type.canRebuild ? "yes" : "no"]),
  );
});

Deno.test("STORE_LAYOUT declares every file of a recorded store", POSIX, async () => {
  await using store = restoreStore();
  assertEquals(store.paths.filter((path) => !matchStorePath(store.app, path) && !path.includes("claude-plugin")), []);
});

Deno.test("REWRITERS covers every versioned document in STORE_LAYOUT", () => {
  const documents = Object.entries(STORE_LAYOUT)
    .filter(([name, { path, category }]) =>
      path.endsWith(".json") && category !== "settings" && !/index|catalog|checkProgress|measurements/.test(name)
    );
  assertEquals(Object.keys(REWRITERS), documents.map(([name]) => name));
});

for (const name of Object.keys(REWRITERS) as StoreFileName[]) {
  const rewrite = requireValue(REWRITERS[name]);

  Deno.test(`${name} document keeps unknown fields at any depth`, POSIX, async () => {
    await using store = restoreStore();
    const path = store.findPath(name);
    const text = JSON.stringify(addUnknownFields({ ...readJson(path), toString: "unknown" }), null, 3);
    const expected = requireValue(listUnknownFields(store.sandbox.write(path, text)));
    rewrite(store);
    assert(store.sandbox.read(path) !== text, "Expected a rewrite");
    assertEquals([listUnknownFields(path), readJson(path).toString], [expected, "unknown"]);
  });

  Deno.test(`${name} document of a newer version is left unchanged`, POSIX, async () => {
    await using store = restoreStore();
    const path = store.findPath(name);
    const text = JSON.stringify({ ...readJson(path), version: 99 });
    store.sandbox.write(path, text);
    // Purge must still take effect, so it sets the tombstone's time and reports it as incomplete.
    if (name === "tombstone") assertEquals(rewrite(store), false);
    else assertThrows(() => rewrite(store), NewerVersionError, "got 99");
    assertEquals(store.sandbox.read(path), text);
  });

  Deno.test(`${name} document is read with its keys in any order`, POSIX, async () => {
    await using store = restoreStore();
    const path = store.findPath(name);
    const [expected, actual] = [readJson(path), reverseKeys(readJson(path))].map((data) => {
      store.sandbox.write(path, data);
      rewrite(store);
      return readJson(path);
    });
    assertEquals(actual, expected);
  });
}

Deno.test("hook keeps unknown fields in the state and ledger of a resumed session", POSIX, async () => {
  await using store = restoreStore();
  Deno.removeSync(store.findPath("userConfig"));
  const paths = [store.findPath("session"), store.findPath("ledger")];
  for (const path of paths) store.sandbox.write(path, addUnknownFields(readJson(path)));
  const [session, ledger] = paths.map(readJson);
  const resumed = createClaudeSession(store.sandbox, { id: OPEN_SESSION_ID, count: 100, start: Date.now() });
  await resumed.sendPrompt("Add a migration");
  await resumed.end();
  const selectField = ({ futureField }: { futureField: number }) => ({ futureField });
  assertContainsValues(paths.map(readJson), [{
    ...selectField(session),
    version: 2,
    cursor: selectField(session.cursor),
    prompts: selectField(session.prompts),
    conversation: selectField(session.talk),
    context: selectField(session.context),
    firedTriggers: selectField(session.fired),
    reminderQueue: selectField(session.mailbox),
  }, { ...selectField(ledger), version: 2, conversation: selectField(ledger.talk) }]);
});

Deno.test("listStoreFiles ignores key order, whitespace and document version", POSIX, async () => {
  await using store = restoreStore();
  store.sandbox.write(store.findPath("ledger"), JSON.stringify({ ...readJson(store.findPath("ledger")), facts: [] }));
  store.sandbox.write(join(store.sandbox.store, "dashboard.html"), '\n<meta name="generator" content="Debrief">');
  store.sandbox.write(join(store.sandbox.store, "last-failure"), "1 Cannot read");
  store.sandbox.write(join(store.sandbox.store, "catalogs", "opencode.json"), { version: 1, databases: {} });
  store.sandbox.write(join(store.sandbox.store, "search", `${KEY}.txt`), "");
  store.sandbox.write(join(store.sandbox.store, "measurements.json"), { version: 1, results: {} });
  store.sandbox.write(join(store.sandbox.store, "checks", `${KEY}.json`), { version: 1, checks: {} });
  store.sandbox.write(join(store.sandbox.store, "jobs", `close@${KEY}@taken`), "");
  const listFiles = () => listStoreFiles(store.app).sort((a, b) => a.path.localeCompare(b.path));
  const expected = listFiles();
  assertEquals(
    new Set(expected.map(({ type }) => type)),
    new Set(
      STORE_FILE_TYPES.filter((type) => type.purgeLabel && type !== STORE_LAYOUT.log),
    ),
  );
  for (const name of ["session", "ledger"] as const) requireValue(REWRITERS[name])(store);
  for (const path of store.paths.filter((path) => path.endsWith(".json"))) {
    store.sandbox.write(path, JSON.stringify(reverseKeys(readJson(path)), null, 4));
  }
  assertEquals(listFiles(), expected);
});

for (
  const [name, text, isListed] of [
    ["index.json", '{"stamps":[],"sessions":[],"edition":"0.1.0"}', true],
    ["index.json", '{"transcripts":[],"sessions":[],"cacheKey":"0.2.0"}', true],
    ["index.json", '{"cacheKey":"0.2.0","sessions":[{"key":"cla', true],
    ["index.json", '{"edition":"second","title":"A book"}', false],
    ["rules.json", '{"rules":[{"id":"r-1"}],"version":1,"x', true],
    ["rules.json", '{"lint":{"version":1,"rules":[]}}', false],
    ["rules.json", "Not JSON", false],
    ["allowances.json", '{"version":1,"points":{}}', false],
  ] as const
) {
  Deno.test(`listStoreFiles ${isListed ? "lists" : "omits"} ${name} with ${text}`, async () => {
    await using sandbox = createSandbox();
    const path = sandbox.write(join(sandbox.store, name), text);
    assertEquals(
      listStoreFiles({ ...sandbox.createHost(), agents: AGENTS }).map(({ path }) => path),
      isListed ? [path] : [],
    );
  });
}

/** A version 1 key maps to its version 2 name, with the shape of its value if that has renamed keys too. */
type Shape = { [oldName: string]: string | [newName: string, value: Shape | [item: Shape]] };

const CURSOR: Shape = { offset: "offset", anchor: "fingerprint", carry: "parserState", skipped: "skippedLineCount" };
const CONVERSATION: Shape = {
  doubts: "possibleCorrectionCount",
  recent: "recentPromptHashes",
  claimed: "agentClaimedDone",
  stopped: "wasInterrupted",
  answered: "answered",
};
const PROMPT: Shape = { words: "textHash", turn: "turnHash" };
const SESSION: Shape = {
  cursor: ["cursor", CURSOR],
  talk: ["conversation", CONVERSATION],
  mailbox: ["reminderQueue", { waiting: "pending", sent: "unconfirmed" }],
  answered: ["lastResponse", { what: "hash" }],
  quotes: ["quotes", [{ handed: "isHandedOver" }]],
  prompts: ["prompts", { pending: ["pending", [PROMPT]], unreported: ["unreported", [PROMPT]] }],
  heard: "lastEventAt",
  changed: "changedFiles",
  fired: "firedTriggers",
  compacting: "pendingCompaction",
  started: "startedAt",
  forked: "forkedAt",
  checkpoint: "checkpointAt",
};
const LEDGER: Shape = {
  cursors: ["cursors", { "/a.jsonl": ["/a.jsonl", CURSOR], talk: ["talk", CURSOR] }],
  talk: ["conversation", CONVERSATION],
  opened: "firstRowAt",
  born: "fileCreatedAt",
  tally: "reportedUsage",
  facts: "facts",
};

/** Generates a value of `shape` in both versions, with any subset of its fields, in any order, and an unknown field. */
function generateVersions(shape?: Shape | [Shape]): fc.Arbitrary<{ v1: unknown; v2: unknown }> {
  if (!shape) {
    return fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constant({ talk: 1, anchor: 2 }))
      .map((value) => ({ v1: structuredClone(value), v2: structuredClone(value) }));
  }
  if (Array.isArray(shape)) {
    return fc.array(generateVersions(shape[0]), { maxLength: 3 })
      .map((items) => ({ v1: items.map(({ v1 }) => v1), v2: items.map(({ v2 }) => v2) }));
  }
  const fields = Object.entries({ ...shape, futureField: ["futureField", undefined] }).map(([oldName, target]) => {
    const [newName, child] = typeof target === "string" ? [target] : target;
    // Every value in `cursors` is a cursor, so the unknown field is a number.
    const values = oldName === "futureField" ? fc.nat().map((n) => ({ v1: n, v2: n })) : generateVersions(child);
    return values.map(({ v1, v2 }) => ({ v1: [oldName, v1], v2: [newName, v2] }));
  });
  return fc.tuple(...fields).chain((entries) => fc.shuffledSubarray(entries)).map((entries) => ({
    v1: Object.fromEntries(entries.map(({ v1 }) => v1)),
    v2: Object.fromEntries(entries.map(({ v2 }) => v2)),
  }));
}

for (const [migrate, shape] of [[migrateSessionV1, SESSION], [migrateLedgerV1, LEDGER]] as const) {
  Deno.test(`${migrate.name} renames the version 1 fields and changes nothing else`, async () => {
    const property = fc.property(generateVersions(shape), ({ v1, v2 }) => {
      const data = Object(structuredClone(v1));
      migrate(data);
      assertEquals(data, v2);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
}

import { assertEquals, assertStringIncludes, assertThrows } from "@std/assert";
import { join } from "@std/path";
import * as fc from "fast-check";
import { zstdCompressSync } from "node:zlib";
import { refreshHistory } from "../core/history/refresh.ts";
import { buildReport } from "../core/history/report.ts";
import { loadDecompressor } from "../core/transcripts/transcript_file.ts";
import { createZstdReader } from "../core/transcripts/zstd_file.ts";
import { pi } from "../hooks/pi/adapter.ts";
import { AGENTS } from "../hooks/registry.ts";
import { createSandbox, POSIX, type Sandbox } from "./support/sandbox.ts";
import { claudeRows, codexRows, formatRows, piRows } from "./support/transcript_rows.ts";

async function getTotals(sandbox: Sandbox, expectedErrorCount = 0) {
  const { sessions, errors } = await refreshHistory({ ...sandbox.createHost(), agents: AGENTS });
  assertEquals(errors.length, expectedErrorCount, errors.join("\n"));
  const { totals } = buildReport(sessions, "day");
  return [totals.sessions, totals.prompts, totals.tokens.input];
}

/** Writes a session with one prompt and `input` tokens into `directory`, which is relative to the home directory. */
function writeSession(sandbox: Sandbox, agent: string, directory: string, input: number) {
  const id = `s${input}`;
  const rows = {
    claude: [claudeRows.createPrompt(id, "add a cart"), claudeRows.createReply(id, { input })],
    codex: [codexRows.createHeader(id), ...codexRows.createTurn("turn", "add a cart", input)],
    pi: [piRows.createHeader(id), ...piRows.createTurn(id, "add a cart", input)],
  }[agent];
  return sandbox.write(join(sandbox.home, directory, `${id}.jsonl`), formatRows(rows));
}

Deno.test("refreshHistory follows directory symlinks, except those that form a cycle", POSIX, async () => {
  await using sandbox = createSandbox();
  writeSession(sandbox, "claude", ".claude/projects/a", 1);
  writeSession(sandbox, "claude", "synced", 10);
  writeSession(sandbox, "claude", "unrelated", 100);
  const links = {
    ".claude/projects/b": "synced",
    "synced/back": ".claude/projects",
    "synced/home": "",
    ".claude/projects/c": "gone",
  };
  for (const [path, target] of Object.entries(links)) {
    Deno.symlinkSync(join(sandbox.home, target), join(sandbox.home, path));
  }
  assertEquals(await getTotals(sandbox), [2, 2, 11]);
});

Deno.test("refreshHistory reads the directories that the agents' variables and settings name", async () => {
  await using sandbox = createSandbox();
  writeSession(sandbox, "claude", ".config/claude/projects/a", 1);
  assertEquals(await getTotals(sandbox), [1, 1, 1]);
  writeSession(sandbox, "claude", "first/projects/a", 2);
  writeSession(sandbox, "claude", "second/projects/a", 4);
  writeSession(sandbox, "pi", "from-variable", 8);
  writeSession(sandbox, "pi", "from-settings", 16);
  writeSession(sandbox, "pi", "project/.pi/history", 32);
  sandbox.write(join(sandbox.home, ".pi/agent/settings.json"), { sessionDir: "~/from-settings" });
  sandbox.write(".pi/settings.json", { sessionDir: ".pi/history" });
  sandbox.env.CLAUDE_CONFIG_DIR = `${join(sandbox.home, "first")}, ~/second,`;
  sandbox.env.PI_CODING_AGENT_SESSION_DIR = "~/from-variable";
  assertEquals(await getTotals(sandbox), [6, 6, 63]);
});

Deno.test("refreshHistory ignores a project's sessionDir outside the project", async () => {
  await using sandbox = createSandbox();
  writeSession(sandbox, "pi", "outside", 1);
  sandbox.write(".pi/settings.json", { sessionDir: "../outside" });
  assertEquals(await getTotals(sandbox), [0, 0, 0]);
});

Deno.test("refreshHistory counts each session in the extra directories once", async () => {
  await using sandbox = createSandbox();
  writeSession(sandbox, "claude", ".claude/projects/a", 1);
  writeSession(sandbox, "claude", "copy/projects/a", 1);
  writeSession(sandbox, "claude", "copy/projects/a", 2);
  writeSession(sandbox, "claude", "copy/cache", 100);
  writeSession(sandbox, "codex", "rollouts/2026", 4);
  const transcripts = { claude: ["~/copy", "~/missing"], codex: "~/rollouts" };
  sandbox.write(join(sandbox.store, "config.json"), { transcripts });
  assertEquals(await getTotals(sandbox, 1), [3, 3, 7]);
});

Deno.test("refreshHistory counts a rollout once before, beside and after its compressed file", async () => {
  await using sandbox = createSandbox();
  await loadDecompressor();
  const rows = [codexRows.createHeader("s1"), ...codexRows.createTurn("first", "add a cart", 1)];
  const path = sandbox.write(join(sandbox.home, ".codex/sessions/rollout-s1.jsonl"), formatRows(rows));
  assertEquals(await getTotals(sandbox), [1, 1, 1]);
  rows.push(...codexRows.createTurn("second", "add a total ".repeat(50_000), 2));
  Deno.writeFileSync(`${path}.zst`, zstdCompressSync(formatRows(rows)));
  sandbox.write(path, formatRows(rows.slice(0, -1)));
  assertEquals(await getTotals(sandbox), [1, 2, 1]);
  Deno.removeSync(path);
  assertEquals(await getTotals(sandbox), [1, 2, 3]);
  assertEquals(
    (await sandbox.runJson(["report", "--all-projects"], { env: { DEBRIEF_HOME: "../new" } })).totals.prompts,
    2,
  );
  sandbox.write(path, formatRows([...rows, ...codexRows.createTurn("third", "add a tax", 4)]));
  assertEquals(await getTotals(sandbox), [1, 3, 7]);
});

const createByteReader = (bytes: Uint8Array) => (offset: number, buffer: Uint8Array) => {
  const slice = bytes.subarray(offset, offset + buffer.length);
  buffer.set(slice);
  return slice.length;
};

Deno.test("createZstdReader returns the plain bytes for any sequence of reads", async () => {
  const plain = new TextEncoder().encode(Array.from({ length: 60_000 }, (_, index) => index ** 2).join());
  const compressed = zstdCompressSync(plain);
  const reads = fc.array(fc.tuple(fc.oneof(fc.nat(5000), fc.nat(plain.length + 100)), fc.nat(200_000)), {
    maxLength: 5,
  });
  const property = fc.property(reads, (ranges) => {
    const readAt = createZstdReader(createByteReader(compressed), "a.zst");
    return ranges.every(([offset, length]) => {
      const buffer = new Uint8Array(length);
      const actual = buffer.subarray(0, readAt(offset, buffer));
      return actual.join() === plain.subarray(offset, offset + length).join();
    });
  });
  await fc.assert(property, { seed: 15, numRuns: 15 });
  const readTruncated = createZstdReader(createByteReader(compressed.subarray(0, 9000)), "a.zst");
  assertThrows(() => readTruncated(0, new Uint8Array(plain.length)), Error, "Cannot decompress a.zst");
});

Deno.test("report names the searched directories when it is empty", async () => {
  await using sandbox = createSandbox();
  const output = await sandbox.runSuccessfully(["report", "--all-projects"]);
  for (const directory of [".claude/projects", ".codex/sessions", ".pi/agent/sessions"]) {
    assertStringIncludes(output, join(sandbox.home, directory));
  }
});

Deno.test("getCompactionThreshold merges the user and project settings of Pi", async () => {
  await using sandbox = createSandbox();
  const getThreshold = (provider: string) =>
    pi.getCompactionThreshold(sandbox.createHost(), "org/large", 100_000, provider).configured;
  const modelOverrides = { "gateway/org/large": { reserveTokens: 40_000 } };
  sandbox.write(join(sandbox.home, ".pi/agent/settings.json"), {
    compaction: { reserveTokens: 10_000, modelOverrides },
  });
  assertEquals(["gateway", "other"].map(getThreshold), [60_000, 90_000]);
  sandbox.write(".pi/settings.json", { compaction: { reserveTokens: 0 } });
  assertEquals(["gateway", "other"].map(getThreshold), [60_000, 100_000]);
  sandbox.write(join(sandbox.home, ".pi/agent/trust.json"), { [sandbox.home]: false });
  assertEquals(["gateway", "other"].map(getThreshold), [60_000, 90_000]);
});

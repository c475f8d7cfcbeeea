// Compares the results for each recorded transcript with testdata/expected. UPDATE_EXPECTED=1 rewrites those files.
import { dirname, join } from "@std/path";
import { POSIX } from "../support/sandbox.ts";
import { listFiles } from "./archive.ts";
import {
  AGENTS,
  assertContainsValues,
  createSandbox,
  getTestdataPath,
  readTestdata,
  TRANSCRIPT_DIRECTORIES,
} from "./testdata.ts";

const TRANSCRIPT_NAMES = {
  claude: ["compaction-and-resume", "fork-of-compaction", "interactive-interrupts", "subagent", "tools-and-failures"],
  codex: ["classic-tools-compaction", "code-mode-resume"],
  pi: ["clone", "tools-compaction-branch"],
};

for (const agent of AGENTS) {
  for (const name of TRANSCRIPT_NAMES[agent]) {
    Deno.test(`report and reflect scan: ${agent}/${name} gives the expected results`, POSIX, async () => {
      await using sandbox = createSandbox();
      const directory = join(sandbox.home, TRANSCRIPT_DIRECTORIES[agent]);
      // Claude Code names a transcript, and the directory of its subagents, by the session ID.
      const stem = /"sessionId":"([^"]+)"/.exec(readTestdata(`transcripts/${agent}/${name}.jsonl`))?.[1] ?? name;
      for (const path of listFiles(getTestdataPath(`transcripts/${agent}`))) {
        if (path !== `${name}.jsonl` && !path.startsWith(`${name}/`)) continue;
        sandbox.write(join(directory, path.replace(name, stem)), readTestdata(`transcripts/${agent}/${path}`));
      }
      const getReport = (grouping: string) => sandbox.runJson(["report", "--all-projects", "--by", grouping]);
      const { rows: sessions, overhead, skipped_lines } = await getReport("session");
      const selectColumn = async (grouping: string, columns: string[]) =>
        Object.fromEntries((await getReport(grouping)).rows.map((row: Record<string, unknown>) => [
          row.key,
          columns.map((column) => row[column]),
        ]));
      const actual = {
        // A newer price list may price a model that has no price yet.
        sessions: sessions.map(({ cost_usd, known_cost_usd: _, ...session }: Record<string, unknown>) =>
          cost_usd === null ? session : { ...session, cost_usd }
        ),
        overhead,
        skipped_lines,
        tokensByModel: await selectColumn("model", ["tokens"]),
        callsAndFailuresByTool: await selectColumn("tool", ["tool_calls", "tool_failures"]),
        scan: JSON.parse(
          (await sandbox.runSuccessfully(["reflect", "scan", "--json", join(directory, `${stem}.jsonl`)]))
            .replaceAll(sandbox.rootDir, "{{ROOT}}"),
        ),
      };
      const expectedPath = getTestdataPath(`expected/${agent}/${name}.json`);
      if (Deno.env.get("UPDATE_EXPECTED")) {
        Deno.mkdirSync(dirname(expectedPath), { recursive: true });
        Deno.writeTextFileSync(expectedPath, JSON.stringify(actual, null, 2) + "\n");
      }
      assertContainsValues(actual, JSON.parse(Deno.readTextFileSync(expectedPath)));
    });
  }
}

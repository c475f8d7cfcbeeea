import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { applyRetention } from "../core/jobs/retention.ts";
import { DAY_MS } from "../core/util/time.ts";
import { createSandbox, POSIX } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const SECRET = "ghp_" + "a1B2c3D4e5F6".repeat(3);

const parseData = (page = "") =>
  JSON.parse(/<script type="application\/json" id="data">(.*)<\/script>/.exec(page)?.[1] ?? "");

Deno.test("dashboard writes a private page", POSIX, async (t) => {
  await using sandbox = createSandbox();
  const session = createClaudeSession(sandbox);
  session.appendUserRow(`Deploy the canary with ${SECRET}`);
  session.appendToolCall("Bash", { input: { command: "npm install left-pad" }, failed: true });
  await sandbox.runSuccessfully(["rules", "add", "Use pnpm.", "--deny-command", "npm install"]);
  const path = join(sandbox.store, "dashboard.html");
  const getMode = (path: string) => (Deno.statSync(path).mode ?? 0) & 0o777;
  for (const name of ["open", "xdg-open"]) {
    Deno.chmodSync(
      sandbox.write(join(sandbox.rootDir, "bin", name), '#!/bin/sh\necho "$@" >> "$HOME/opened"\n'),
      0o755,
    );
  }
  const env = { PATH: join(sandbox.rootDir, "bin") };

  await t.step("it is redacted and owner-only, and opens unless --no-open is set", async () => {
    assertEquals(await sandbox.runSuccessfully(["dashboard"], { env }), `Wrote ${path}\n`);
    await sandbox.runSuccessfully(["dashboard", "--no-open"], { env });
    assertEquals([sandbox.read("../opened"), getMode(path)], [`${path}\n`, 0o600]);
    assertStringIncludes(sandbox.read(path) ?? "", "Deploy the canary with [redacted]");
    assertEquals(sandbox.read(path)?.includes(SECRET), false);
    assertMatch(
      await sandbox.runSuccessfully(["dashboard"], { env: { PATH: sandbox.rootDir } }),
      /Cannot start a browser/,
    );
  });

  await t.step("--out makes an existing file owner-only, and the filters apply", async () => {
    const outputPath = sandbox.write("page.html", "");
    await sandbox.runSuccessfully(["dashboard", "--no-open", "--out", "page.html", "--branch", "fix/*"]);
    const { sessions, overview } = parseData(sandbox.read(outputPath));
    assertEquals([getMode(outputPath), sessions, overview.filters], [0o600, [], ["branch fix/*"]]);
  });

  await t.step("report --html has its metrics, without a script, a prompt or a command's arguments", async () => {
    await sandbox.runSuccessfully(["report", "--html", "report.html"]);
    const page = sandbox.read("report.html") ?? "";
    assertMatch(page, /Failing commands.*npm install.*Use pnpm\..*before<\/dt><dd>1</);
    assertNotMatch(page, /<script|canary|left-pad/);
  });

  await t.step("retention deletes it after seven days", async () => {
    for (const [dayCount, isKept] of [[6, true], [8, false]] as const) {
      await applyRetention(sandbox.createHost(() => Date.now() + dayCount * DAY_MS));
      assertEquals(sandbox.read(path) !== undefined, isKept);
    }
  });

  await t.step("purging a project deletes it", async () => {
    await sandbox.runSuccessfully(["dashboard", "--no-open"]);
    await sandbox.runSuccessfully(["purge", "--yes"]);
    assertEquals(sandbox.read(path), undefined);
  });
});

Deno.test("dashboard and report --html escape control characters and bidirectional overrides", async () => {
  await using sandbox = createSandbox();
  createClaudeSession(sandbox).appendUserRow("one\u202etwo\x1b[2J", { gitBranch: "fix\u202e" });
  await sandbox.runSuccessfully(["dashboard", "--no-open", "--out", "page.html"]);
  const [{ detail, branches }] = parseData(sandbox.read("page.html")).sessions;
  assertEquals([detail.turns[0].prompt, branches], ["one\\u202etwo\\u001b[2J", ["fix\\u202e"]]);
  await sandbox.runSuccessfully(["report", "--by", "branch", "--html", "report.html"]);
  assertStringIncludes(sandbox.read("report.html") ?? "", "fix\\u202e");
});

Deno.test("report --html has every active day of a history longer than a year in its heatmap", async () => {
  await using sandbox = createSandbox();
  const days = ["2024-01-07", "2026-01-05"];
  for (const day of days) createClaudeSession(sandbox, { start: Date.parse(`${day}T12:00`) }).appendUserRow("Go.");
  await sandbox.runSuccessfully(["report", "--html", "report.html"]);
  for (const day of days) assertStringIncludes(sandbox.read("report.html") ?? "", `${day}: 1 prompt in 1 session`);
});

Deno.test("dashboard omits turns to stay under 5 MB, and keeps the newest and the most expensive session", async () => {
  await using sandbox = createSandbox();
  const ids = Array.from({ length: 12 }, (_, index) => {
    const session = createClaudeSession(sandbox, { start: Date.now() - (index + 1) * DAY_MS });
    // Each `<` takes six bytes in the page.
    for (let turn = 0; turn < 200; turn++) session.appendUserRow(`Step ${turn}: ${"< ".repeat(5)}${"<".repeat(400)}`);
    session.appendReply("Done.", { output_tokens: index === 11 ? 9000 : 100 - index });
    return session.id;
  });
  await sandbox.runSuccessfully(["dashboard", "--no-open", "--out", "page.html"]);
  assert(Deno.statSync(join(sandbox.project, "page.html")).size < 5e6);
  const { sessions, notes } = parseData(sandbox.read("page.html"));
  const detailedIds = sessions.flatMap(({ id, detail }: { id: string; detail?: object }) => detail ? id : []);
  assertEquals([sessions.length, detailedIds[0], detailedIds.at(-1)], [12, ids[0], ids[11]]);
  assertStringIncludes(notes.join(), `Turns are included for ${detailedIds.length} of 12 sessions`);
});

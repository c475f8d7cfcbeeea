import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { createSandbox, type Sandbox } from "./support/sandbox.ts";

const SHARED = ".claude/settings.json";
const LOCAL = ".claude/settings.local.json";

const getFeedbackSetting = async (sandbox: Sandbox, key: string) =>
  (await sandbox.runJson(["config"])).settings[`feedback.${key}`].value;

Deno.test("config takes each key from the last file that sets it", async () => {
  await using sandbox = createSandbox();
  const user = sandbox.writeUserSettings({ feedback: { min_messages: 5, repeat: false, skill: "invar-reflect" } });
  const shared = sandbox.write(SHARED, { feedback: { min_messages: 6, repeat: true } });
  const local = sandbox.write(LOCAL, { feedback: { min_messages: 7 } });
  const { settings } = await sandbox.runJson(["config"]);
  assertEquals(["min_messages", "repeat", "skill", "enabled"].map((key) => settings[`feedback.${key}`]), [
    { value: 7, source: local },
    { value: true, source: shared },
    { value: "invar-reflect", source: user },
    { value: true, source: "default" },
  ]);
  assertMatch(await sandbox.runSuccessfully(["config"]), /feedback\.min_messages +7 +.*settings\.local\.json/);
});

Deno.test("config reads the user settings from CLAUDE_CONFIG_DIR", async () => {
  await using sandbox = createSandbox();
  sandbox.write(join(sandbox.rootDir, "config", "settings.json"), { feedback: { min_messages: 9 } });
  sandbox.env.CLAUDE_CONFIG_DIR = join(sandbox.rootDir, "config");
  assertEquals(await getFeedbackSetting(sandbox, "min_messages"), 9);
});

Deno.test("config accepts a BOM, CRLF, comments, trailing commas and an empty file", async (t) => {
  await using sandbox = createSandbox();
  sandbox.write(
    LOCAL,
    '\uFEFF{\r\n  // mine\r\n  "feedback": { "min_messages": " 12 ", "enabled": "False", "repeat": null, },\r\n}',
  );
  sandbox.write(SHARED, "");
  const { settings, problems } = await sandbox.runJson(["config"]);
  assertEquals(problems, []);
  await t.step('config coerces " 12 " to 12, "False" to false and null to the default', () => {
    const values = ["min_messages", "enabled", "repeat"].map((key) => settings[`feedback.${key}`].value);
    assertEquals(values, [12, false, true]);
  });
});

Deno.test("config reports and ignores only the invalid keys of a file", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ feedback: { min_messages: 5 } });
  const path = sandbox.write(LOCAL, {
    feedback: { min_messages: -1, repeat: false, dir: "../out", skill: "x; rm", min_mesages: 3 },
  });
  const { settings, problems } = await sandbox.runJson(["config"]);
  const values = ["min_messages", "repeat", "dir", "skill"].map((key) => settings[`feedback.${key}`].value);
  assertEquals(values, [5, false, ".debrief/feedback", "debrief"]);
  for (const key of ["min_messages", "dir", "skill", "min_mesages"]) {
    assertStringIncludes(problems.join(), `${path}: feedback.${key}: `);
  }
});

Deno.test("config uses fail-safe values if settings cannot be parsed", async () => {
  await using sandbox = createSandbox();
  for (
    const text of [
      '{"feedback": {"enabled": false',
      "[]",
      '{"feedback": false}',
      '{"feedback": {"enabled": "nope", "retention_days": "soon"}}',
    ]
  ) {
    sandbox.write(LOCAL, text);
    assertEquals([await getFeedbackSetting(sandbox, "enabled"), await getFeedbackSetting(sandbox, "retention_days")], [
      false,
      0,
    ]);
    assertMatch(await sandbox.runSuccessfully(["config"]), /Problem: .*settings\.local\.json/);
  }
});

Deno.test("config lets shared settings lengthen retention_days but not shorten it", async () => {
  await using sandbox = createSandbox();
  for (const [requested, expected] of [[1, 90], [365, 365], [0, 0]]) {
    sandbox.write(SHARED, { feedback: { retention_days: requested } });
    assertEquals(await getFeedbackSetting(sandbox, "retention_days"), expected);
  }
  sandbox.write(LOCAL, { feedback: { retention_days: 7 } });
  assertEquals(await getFeedbackSetting(sandbox, "retention_days"), 7);
});

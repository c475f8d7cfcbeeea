import { assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import { createSandbox } from "./support/sandbox.ts";

const LOCAL = ".claude/settings.local.json";
const RATES = '{"input": 1, "output": 2, "cache_write": 3, "cache_read": 4}';

Deno.test("config set writes each setting to the file that config reads it from", async () => {
  await using sandbox = createSandbox();
  const config = sandbox.write(join(sandbox.store, "config.json"), { background: null });
  await sandbox.runSuccessfully(["config", "set", "prices.gpt-5.1", RATES]);
  const cases: [args: string[], value: unknown, source: string][] = [
    [["feedback.min_messages", "50"], 50, join(sandbox.project, LOCAL)],
    [["reflect.mode", "Remind", "--shared"], "remind", join(sandbox.project, ".claude", "settings.json")],
    [["reflect.backup", "on", "--user"], true, join(sandbox.home, ".claude", "settings.json")],
    [["background.enabled", "yes"], true, config],
    [["background.models.pi", "small"], "small", config],
    [["search.keep_text", "true"], true, config],
    [["transcripts.codex", ".."], [sandbox.home], config],
    [["prices.gpt-5.1.output", "2.5"], 2.5, config],
  ];
  for (const [args] of cases) await sandbox.runSuccessfully(["config", "set", ...args]);
  const { settings, problems } = await sandbox.runJson(["config"]);
  assertEquals(cases.map(([[key = ""]]) => settings[key]), cases.map(([, value, source]) => ({ value, source })));
  assertEquals([problems, settings["background.per_day"]], [[], { value: 3, source: "default" }]);
  assertEquals(sandbox.git("status", "--porcelain", "--untracked-files=all").trim(), "?? .claude/settings.json");
});

Deno.test("config set changes only the bytes of the value", async () => {
  await using sandbox = createSandbox();
  const text = '\uFEFF{\r\n\t// mine\r\n\t"n": 1.50,\r\n\t"feedback": { "min_messages": "many", },\r\n}';
  sandbox.write(LOCAL, text);
  await sandbox.runSuccessfully(["config", "set", "feedback.min_messages", "7"]);
  assertEquals(sandbox.read(LOCAL), text.replace('"many"', "7"));
});

Deno.test("config set rejects an invalid key or value without writing", async () => {
  await using sandbox = createSandbox();
  const cases: [args: string[], code: number, message: RegExp][] = [
    [["feedback.min_messages", "0"], 2, /expected a whole number from 1 up, got "0"/],
    [["min_messages", "5"], 2, /no such setting; expected one of feedback\.min_messages/],
    [["transcripts.claude", "missing"], 2, /expected a directory/],
    [["prices.new.input", "1"], 2, /no prices yet/],
    [["prices.new", '{"input": 1}'], 2, /expected a JSON object/],
    [["sync.url", "https://example.com"], 2, /debrief setup/],
    [["sync.timeout_seconds", "5"], 1, /sync is off/],
    [["background.enabled", "true", "--shared"], 2, /Cannot use --shared/],
    [["feedback.retention_days", "1", "--shared"], 1, /cannot shorten it; use --user/],
  ];
  for (const [args, expectedCode, message] of cases) {
    const { code, err } = await sandbox.run(["config", "set", ...args]);
    assertMatch(err, message);
    assertEquals(code, expectedCode);
  }
  const paths = [LOCAL, ".claude/settings.json", join(sandbox.store, "config.json")];
  assertEquals(paths.flatMap((path) => sandbox.read(path) ?? []), []);
});

Deno.test("config set warns of a file that overrides the value", async () => {
  await using sandbox = createSandbox();
  sandbox.write(LOCAL, { feedback: { repeat: true } });
  const { err } = await sandbox.run(["config", "set", "feedback.repeat", "false", "--user"]);
  assertMatch(err, /settings\.local\.json overrides it with true/);
});

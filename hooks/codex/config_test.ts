import { assertEquals, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { createSandbox } from "../../tests/support/sandbox.ts";
import { preloadTomlParser, readCompactionLimit } from "./config.ts";

const KEY = "model_auto_compact_token_limit";

async function readLimit(config: string) {
  await using sandbox = createSandbox();
  sandbox.write(join(sandbox.home, ".codex", "config.toml"), config);
  await preloadTomlParser(sandbox.createHost());
  return readCompactionLimit(sandbox.createHost());
}

Deno.test("readCompactionLimit accepts any TOML syntax for the top-level key", async () => {
  const configs = [
    `"${KEY}" = +120_000`,
    `\uFEFF# comment\r\n${KEY} = 0x1D4C0\r\n`,
    `prompt = """\n[note]\n${KEY} = 1\n"""\nlarge = 9223372036854775807\n${KEY} = 120000`,
  ];
  for (const config of configs) assertEquals(await readLimit(config), 120_000);
});

Deno.test("readCompactionLimit ignores the key in a table or a comment", async () => {
  for (const config of ["", `# ${KEY} = 1`, `[profiles.small]\n${KEY} = 1`]) {
    assertEquals(await readLimit(config), undefined);
  }
});

Deno.test("readCompactionLimit reports invalid TOML without quoting it", async () => {
  const error = await assertRejects(() => readLimit(`${KEY} = 1\ntoken = secret`), SyntaxError, "at line 2");
  assertEquals(Deno.inspect(error).includes("secret"), false);
});

import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import plugin from "./lint_layers.ts";
import { ROOT } from "./provide.ts";

const countErrors = (file: string, code: string) => Deno.lint.runPlugin(plugin, join(ROOT, file), code).length;

Deno.test("layers rule allows imports from cli to hooks to core, and no others", () => {
  assertEquals(countErrors("cli/a.ts", 'import "../hooks/b.ts"; import "../core/b.ts"; import "valibot";'), 0);
  assertEquals(countErrors("core/jobs/a.ts", 'import "../../hooks/b.ts"; await import("../../cli/b.ts");'), 2);
  assertEquals(countErrors("hooks/a.ts", 'export * from "../cli/b.ts"; import "../tests/b.ts";'), 2);
});

Deno.test("layers rule allows a core module to import only lower layers", () => {
  assertEquals(countErrors("core/rules/a.ts", 'import "./b.ts"; import "../history/b.ts";'), 0);
  assertEquals(countErrors("core/rules/a.ts", 'import type {} from "../sync/b.ts"; import "../jobs/b.ts";'), 2);
});

Deno.test("layers rule keeps an adapter from other adapters and upper core layers", () => {
  assertEquals(countErrors("hooks/pi/a.ts", 'import "../common/b.ts"; import "../../core/install/b.ts";'), 0);
  assertEquals(countErrors("hooks/pi/a.ts", 'import "../codex/b.ts"; import "../../core/history/b.ts";'), 2);
});

Deno.test("layers rule reports an import cycle within a directory", () => {
  assertEquals(countErrors("core/history/ledger.ts", 'import "./refresh.ts";'), 1);
});

import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { createHost } from "../../core/system/host.ts";
import { formatPowerShellCommand, formatShellCommand, isManagedHandler, parseDebriefCommand } from "./hook_config.ts";

const host = createHost({ HOME: "/home/user" }, "/", "/bin/debrief");

for (const formatCommand of [formatShellCommand, formatPowerShellCommand]) {
  Deno.test(`parseDebriefCommand inverts ${formatCommand.name}`, async () => {
    const directories = fc.oneof(fc.string(), fc.string({ unit: fc.constantFrom(..."a '‘’$") }));
    const programs = fc.oneof(fc.constant("debrief"), directories.map((directory) => `/${directory}/debrief`));
    await fc.assert(
      fc.property(programs, (program) => {
        const parsed = parseDebriefCommand(host, { command: formatCommand(program, "hook --agent codex") });
        assertEquals([parsed?.program, parsed?.args], [program, ["hook", "--agent", "codex"]]);
      }),
      { seed: 1 },
    );
  });
}

Deno.test("parseDebriefCommand reports a program with a shell expansion as not literal", () => {
  for (const program of ["~/bin/debrief", "$HOME/debrief", '"$HOME"/debrief', "`pwd`/debrief"]) {
    assertEquals(parseDebriefCommand(host, { command: `${program} hook` })?.isLiteral, false);
  }
});

Deno.test("isManagedHandler rejects a command that init does not write", () => {
  for (const command of ["debrief hook --backup", "debrief hook && say done", "debrief statusline", "other hook"]) {
    assertEquals(isManagedHandler(host, { command }), false, command);
  }
});

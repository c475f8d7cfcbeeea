import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { generatePluginSource } from "./plugin.ts";

const POSIX = { ignore: Deno.build.os === "windows", sanitizeOps: false, sanitizeResources: false };

Deno.test("the plugin runs PreCompact only after a slow Stop hook has exited", POSIX, async () => {
  const directory = Deno.makeTempDirSync();
  const [program, log, plugin] = ["hook", "log", "plugin.mjs"].map((name) => join(directory, name));
  const script = `#!/bin/sh\nname=$(cut -d'"' -f4)\n[ "$name" = Stop ] && sleep 0.3\necho "$name" >>"${log}"\n`;
  Deno.writeTextFileSync(program, script, { mode: 0o755 });
  Deno.writeTextFileSync(plugin, generatePluginSource(program, { liveTools: false }));
  const client = { session: { get: () => ({ data: {} }) } };
  const hooks = await (await import(`file://${plugin}`)).Debrief({ client, directory });

  await hooks["chat.message"]({ sessionID: "s" }, { message: {}, parts: [{ id: "1" }] });
  await hooks.event({ event: { type: "session.idle", properties: { sessionID: "s" } } });
  await hooks["experimental.session.compacting"]({ sessionID: "s" }, { context: [] });
  assertEquals(Deno.readTextFileSync(log), "SessionStart\nStop\nPreCompact\n");
  Deno.removeSync(directory, { recursive: true });
});

// A hook runs at every prompt, so it loads no other command. An agent that drops a hook's arguments still sends its
// payload, and must get neither help nor an error.
const [first, ...rest] = Deno.args;
const isHook = first === "hook" && !rest.includes("--help") && !rest.includes("-h");
// The default agent's hooks load no other adapter.
const isDefaultAgent = !/--agent(?![ =]claude(?: |$))/.test(rest.join(" "));
// Only error messages are printed, and capturing a stack trace would slow every lookup of a missing file.
Error.stackTraceLimit = 0;
if (isHook && rest[0] === "tool_check") {
  const { runCheckHook } = await importWithoutNode(() =>
    isDefaultAgent ? import("./entries/claude_check_entry.ts") : import("./entries/any_check_entry.ts")
  );
  await runCheckHook(rest);
  Deno.exit(0);
}
if (isHook || first === undefined && !Deno.stdin.isTerminal()) {
  const { runHook } = await importWithoutNode(() =>
    isDefaultAgent ? import("./entries/claude_hook_entry.ts") : import("./entries/any_hook_entry.ts")
  );
  if (await runHook(rest, { isExplicit: isHook })) Deno.exit(0);
}
if (first === "statusline" && !rest.length) {
  const { runStatusline } = await importWithoutNode(() => import("./entries/statusline_entry.ts"));
  // After a failure, `dispatchCommand` repeats it and prints the error.
  await runStatusline().then(() => Deno.exit(0), () => {});
}
const { dispatchCommand } = await importWithoutNode(() => import("./dispatch.ts"));
Deno.exit(await dispatchCommand(Deno.args));

/**
 * Loads code with the global `process` hidden. `@std/path` would ask it for the platform, and Deno would initialize its
 * Node compatibility layer, which takes longer than process startup.
 */
async function importWithoutNode<T>(load: () => Promise<T>): Promise<T> {
  const descriptor = Object.getOwnPropertyDescriptor(globalThis, "process");
  Reflect.deleteProperty(globalThis, "process");
  const loaded = await load();
  if (descriptor) Object.defineProperty(globalThis, "process", descriptor);
  return loaded;
}

import { assertEquals, assertThrows } from "@std/assert";
import { join } from "@std/path";
import { listDirectory, removePath, renamePath, writeFileDurably } from "./fs.ts";

/** Creates a source file, and a directory at the target path, so that a rename fails on every system. */
function createBlockedRename() {
  const directory = Deno.makeTempDirSync();
  const [source, target] = [join(directory, "source"), join(directory, "target")];
  Deno.writeTextFileSync(source, "text");
  Deno.mkdirSync(target);
  return { source, target, [Symbol.dispose]: () => removePath(directory) };
}

Deno.test("renamePath retries until the target is available", async () => {
  using paths = createBlockedRename();
  const args = ["eval", "Deno.removeSync(Deno.args[0])", paths.target];
  const child = new Deno.Command(Deno.execPath(), { args }).spawn();
  renamePath(paths.source, paths.target, Array(3000).fill(20));
  await child.status;
  assertEquals(Deno.readTextFileSync(paths.target), "text");
});

Deno.test("renamePath throws after the last retry", () => {
  using paths = createBlockedRename();
  assertThrows(() => renamePath(paths.source, paths.target, [1, 1]), Error, "rename");
});

Deno.test("writeFileDurably deletes only the stale temporary files in its directory", () => {
  const directory = Deno.makeTempDirSync();
  try {
    const agesInSeconds = { "a.md.1.debrief-draft": 3600, "a.md.2.debrief-draft": -3600, "a.md.bak": 3600 };
    for (const [name, age] of Object.entries(agesInSeconds)) {
      const modifiedAt = Date.now() / 1000 - age;
      Deno.writeTextFileSync(join(directory, name), "");
      Deno.utimeSync(join(directory, name), new Date(), new Date(modifiedAt * 1000));
    }
    writeFileDurably(join(directory, "a.md"), "text");
    assertEquals(listDirectory(directory).map(({ name }) => name).sort(), ["a.md", "a.md.2.debrief-draft", "a.md.bak"]);
  } finally {
    removePath(directory);
  }
});

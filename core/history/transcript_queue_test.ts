import { assert, assertEquals, assertThrows } from "@std/assert";
import * as fc from "fast-check";
import { createAppContext } from "../../hooks/registry.ts";
import { createHost } from "../system/host.ts";
import { createQueue, openQueue, sliceSources } from "./transcript_queue.ts";

Deno.test("sliceSources keeps every source in order, and a session's files in one slice", async () => {
  const app = createAppContext(createHost({ HOME: "/nonexistent" }, "/", ""));
  let maxSliceCount = 0;
  const property = fc.property(fc.array(fc.array(fc.nat(9e6), { minLength: 1 })), (sessions) => {
    const sources = sessions.flatMap((sizes, index) => {
      const base = `/projects/p/00000000-0000-4000-8000-${`${index}`.padStart(12, "0")}`;
      return sizes.map((bytes, n) => ({ agent: "claude", path: `${base}${n ? `/subagents/${n}` : ""}.jsonl`, bytes }));
    });
    const slices = sliceSources(app, sources, 2);
    maxSliceCount = Math.max(maxSliceCount, slices.length);
    assertEquals(slices.flat().map(({ path }) => path), sources.map(({ path }) => path));
    assertEquals(slices.filter(([first]) => first.path.includes("subagents")), []);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
  assert(maxSliceCount > 4);
});

Deno.test("takeSlices gives each slice to one reader of the queue", () => {
  const host = createHost({ HOME: Deno.makeTempDirSync() }, "/", "");
  const slices = ["/é}.jsonl", "/b.jsonl"].map((path) => [{ agent: "pi", path }]);
  const deleteQueue = createQueue(host, { slices });
  const first = openQueue(host, Deno.pid).takeSlices();
  assertEquals(first.next().value.slice, slices[0]);
  const { slice, getProgress } = openQueue(host, Deno.pid).takeSlices().next().value;
  assertEquals([slice, getProgress(0.5), [...first]], [slices[1], 0.75, []]);
  deleteQueue();
  assertThrows(() => openQueue(host, Deno.pid));
  Deno.removeSync(host.home, { recursive: true });
});

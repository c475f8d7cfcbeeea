import { assertEquals } from "@std/assert";
import { decodeMetrics } from "./metrics.ts";
import { addFactToMetrics } from "./summary.ts";

Deno.test("addFactToMetrics counts a denied call as neither a failure nor a rejection", () => {
  const metrics = decodeMetrics();
  for (const outcome of ["denied", "rejected", "timeout"] as const) {
    addFactToMetrics(metrics, ["call", 1, 0, "Bash", outcome]);
  }
  assertEquals([metrics.tool_calls, metrics.tool_failures, metrics.rejections], [3, 1, 1]);
});

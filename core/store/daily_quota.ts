import * as v from "valibot";
import type { Host } from "../system/host.ts";
import { formatLocalDay } from "../util/time.ts";
import { openDocument, readOrQuarantine } from "./document.ts";
import { getStorePath } from "./layout.ts";

const DailyQuotas = v.object({
  day: v.optional(v.string(), ""),
  used: v.optional(v.record(v.string(), v.number()), () => ({})),
});

/** Opens the counter `name`, which allows `dailyLimit` uses per local day across all sessions. */
export function openDailyQuota(
  host: Host,
  name: string,
  dailyLimit: number,
): { hasRemaining(): boolean; tryConsume(): boolean } {
  const path = getStorePath(host, "dailyQuotas");
  // The file holds only today's counts, so a corrupt one is quarantined instead of blocking every quota.
  const readCounts = (): v.InferOutput<typeof DailyQuotas> | undefined =>
    readOrQuarantine(host, path, { schema: DailyQuotas });
  const today = formatLocalDay(host.now());
  return {
    hasRemaining() {
      const counts = readCounts();
      return (counts?.day === today ? counts.used[name] ?? 0 : 0) < dailyLimit;
    },
    tryConsume() {
      readCounts();
      return openDocument(host, path, { schema: DailyQuotas }).update((data) => {
        if (data.day !== today) Object.assign(data, { day: today, used: {} });
        const used = data.used[name] ?? 0;
        if (used < dailyLimit) data.used[name] = used + 1;
        return used < dailyLimit;
      });
    },
  };
}

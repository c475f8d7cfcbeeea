import { DAY_MS, formatLocalDay } from "./time.ts";

/** An inclusive range of days, each as `2027-01-04`. */
export type DayRange = [first: string, last: string];

const formatDay = (at: number): string => new Date(at).toISOString().slice(0, 10);

/**
 * Parses a day (`2027-01-04`, `20270104`, `today`, `yesterday`, `7d` for the first of the last seven), a week
 * (`this-week`, `last-week`, from Monday) or a month (`2026-12`, `this-month`, `last-month`). `now` gives the local day.
 */
export function parseDayRange(text: string, now: number): DayRange | undefined {
  const today = new Date(formatLocalDay(now));
  const getDays = (daysAgo: number, length: number): DayRange => {
    const firstAt = today.getTime() - daysAgo * DAY_MS;
    return [formatDay(firstAt), formatDay(firstAt + (length - 1) * DAY_MS)];
  };
  const getMonth = (year: number, monthIndex: number): DayRange => [
    formatDay(Date.UTC(year, monthIndex)),
    formatDay(Date.UTC(year, monthIndex + 1, 0)),
  ];

  const dayCount = Number(/^(\d{1,5})d$/.exec(text.replace(/^today$/, "1d").replace(/^yesterday$/, "2d"))?.[1]);
  if (dayCount > 0) return getDays(dayCount - 1, 1);
  const [, which, unit] = /^(this|last)-(week|month)$/.exec(text) ?? [];
  const offset = Number(which === "last");
  if (unit === "week") return getDays((today.getUTCDay() + 6) % 7 + 7 * offset, 7);
  if (unit === "month") return getMonth(today.getUTCFullYear(), today.getUTCMonth() - offset);
  const [, year, month] = /^([1-9]\d{3})-(0[1-9]|1[0-2])$/.exec(text) ?? [];
  if (year) return getMonth(Number(year), Number(month) - 1);
  const day = text.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");
  return /^\d{4}-\d\d-\d\d$/.test(day) && new Date(day).toJSON()?.startsWith(day) ? [day, day] : undefined;
}

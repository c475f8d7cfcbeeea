// @ts-types="@types/d3-array"
import { max, range } from "d3-array";
import type { VNode } from "preact";
import type { Overview } from "../../../core/services/dashboard.ts";
import { formatCount } from "../../../core/util/text.ts";
import { DAY_MS } from "../../../core/util/time.ts";
import { Mark } from "./charts.tsx";
import type { GetSessionsUrl } from "./layout.tsx";

const MIN_WEEK_COUNT = 53;
const MIN_WEEK_WIDTH_PX = 17;
const LEVEL_COUNT = 4;
const MONTH_NAMES = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** Renders the prompts of each of `days`, over at least a year, with a column for each week. */
export function Heatmap({ days, getSessionsUrl }: { days: Overview["days"]; getSessionsUrl?: GetSessionsUrl }): VNode {
  const lastDate = new Date(days.at(-1)?.day ?? 0);
  const lastWeekday = lastDate.getUTCDay() || 7;
  const spanDayCount = (lastDate.getTime() - new Date(days[0]?.day ?? 0).getTime()) / DAY_MS + 1;
  const weekCount = Math.max(MIN_WEEK_COUNT, Math.ceil((spanDayCount - lastWeekday) / 7) + 1);
  const dayCount = 7 * (weekCount - 1) + lastWeekday;
  const dates = range(dayCount).map((index) => new Date(lastDate.getTime() - (dayCount - 1 - index) * DAY_MS));
  const activityByDay = new Map(days.map((activity) => [activity.day, activity]));
  const maxPromptCount = max(days, ({ prompts }) => prompts) || 1;
  return (
    <div>
      <div class="heatmap-scroll" role="group" aria-label="Prompts by day" tabIndex={0}>
        <div class="heatmap" style={{ flexBasis: `${weekCount * MIN_WEEK_WIDTH_PX}px` }}>
          <div class="months" aria-hidden="true">
            {dates.filter((date) => date.getUTCDay() === 1).map((monday, week) => (
              <span key={week}>
                {monday.getUTCDate() <= 7 && week < weekCount - 1 && MONTH_NAMES[monday.getUTCMonth()]}
              </span>
            ))}
          </div>
          <div class="weekdays" aria-hidden="true">
            {["Mon", "", "Wed", "", "Fri", "", "Sun"].map((name, index) => <span key={index}>{name}</span>)}
          </div>
          <div class="cells" data-column-size="7">
            {dates.map((date, index) => {
              const day = date.toISOString().slice(0, 10);
              const activity = activityByDay.get(day);
              if (!activity) return <i key={day} class={day < (days[0]?.day ?? "") ? "no-data" : undefined} />;
              const { prompts, sessions } = activity;
              return (
                <Mark
                  key={day}
                  href={getSessionsUrl?.({ since: day, until: day })}
                  isTabStop={index === dayCount - 1}
                  label={`${day}: ${formatCount(prompts, "prompt")} in ${formatCount(sessions, "session")}`}
                  className={`level-${Math.ceil(LEVEL_COUNT * prompts / maxPromptCount) || 1}`}
                />
              );
            })}
          </div>
        </div>
      </div>
      <p class="heatmap-legend muted" aria-hidden="true">
        0 {range(LEVEL_COUNT + 1).map((level) => <i key={level} class={`level-${level}`} />)}
        {formatCount(maxPromptCount, "prompt")}
      </p>
    </div>
  );
}

// The charts are sized HTML elements, so that the static report renders them without a script, and each mark is a link.
// @ts-types="@types/d3-array"
import { max, nice, sum, ticks } from "d3-array";
import type { ComponentChildren, VNode } from "preact";
import { EmptyState, OptionalLink } from "./layout.tsx";

const AXIS_TICK_COUNT = 4;
/** A shorter axis would have ticks between whole cents. */
const MIN_AXIS_MAX = 0.04;
const MAX_AXIS_LABELS = 6;
const MAX_RANKED_BARS = 8;

function toPercent(value: number, maxValue: number): string {
  return `${(100 * value / (maxValue || 1)).toFixed(2)}%`;
}

/** A column or cell of a chart. Only the chart's last mark is a tab stop; the arrow keys reach the others. */
export function Mark(
  { href, isTabStop, label, className, children }: {
    href?: string;
    isTabStop: boolean;
    label: string;
    className: string;
    children?: ComponentChildren;
  },
): VNode {
  const attributes = { class: className, "aria-label": label, title: children ? undefined : label };
  return href
    ? <a {...attributes} href={href} tabIndex={isTabStop ? 0 : -1}>{children}</a>
    : <span {...attributes} role="img">{children}</span>;
}

export interface Column {
  label: string;
  /** One value for each series. */
  values: number[];
  /** The formatted total. */
  text: string;
  href?: string;
}

interface Series {
  name: string;
  /** The formatted total. */
  text: string;
  /** The prefix of each of its values, such as `~` for an estimate. */
  prefix: string;
}

/** Renders `columns` as stacked bars. Without `legend`, the chart has one series. */
export function ColumnChart(
  { label, columns, legend = [], formatValue }: {
    label: string;
    columns: Column[];
    legend?: Series[];
    formatValue: (value: number) => string;
  },
): VNode {
  const [, axisMax] = nice(0, Math.max(MIN_AXIS_MAX, max(columns, ({ values }) => sum(values)) ?? 0), AXIS_TICK_COUNT);
  const axisTicks = ticks(0, axisMax, AXIS_TICK_COUNT);
  const labelStep = Math.ceil(columns.length / MAX_AXIS_LABELS);
  const tabStopIndex = columns.findLastIndex(({ href }) => href);
  const listParts = (values: number[]): { name: string; text: string; index: number }[] =>
    legend.flatMap(({ name, prefix }, index) =>
      values[index] ? { name, text: prefix + formatValue(values[index]), index } : []
    );
  const renderSeries = (name: string, text: string, index: number): VNode => (
    <span key={index} class={`series series-${index}`}>
      <span>{name}</span> <b>{text}</b>
    </span>
  );
  return (
    <div>
      <div class="column-chart">
        <div class="value-axis" aria-hidden="true">
          {axisTicks.map((tick) => <span key={tick}>{formatValue(tick)}</span>)}
        </div>
        <div class="plot" role="group" aria-label={label} data-column-size="1">
          {axisTicks.map((tick) => <i key={tick} class="gridline" style={{ bottom: toPercent(tick, axisMax) }} />)}
          {columns.map(({ label, values, text, href }, index) => (
            <Mark
              key={index}
              href={href}
              isTabStop={index === tabStopIndex}
              label={[`${label}: ${text}`, ...listParts(values).map(({ name, text }) => `${name} ${text}`)].join(", ")}
              className={index < columns.length / 2 ? "column" : "column second-half"}
            >
              {values.map((value, series) =>
                value > 0 && <i key={series} class={`series-${series}`} style={{ height: toPercent(value, axisMax) }} />
              )}
              {index % labelStep === 0 && (
                <span class={index / labelStep % 2 ? "axis-label wide-only" : "axis-label"} data-label={label} />
              )}
              <span class="tooltip">
                <span class="series-total">
                  {label} <b>{text}</b>
                </span>
                {listParts(values).map(({ name, text, index }) => renderSeries(name, text, index))}
              </span>
            </Mark>
          ))}
        </div>
      </div>
      <p class="legend">{legend.map(({ name, text }, index) => renderSeries(name, text, index))}</p>
    </div>
  );
}

export interface Bar {
  label: string;
  value: number;
  /** The formatted value. */
  text: string;
  detail?: string;
  href?: string;
}

/** Renders the largest of `bars` horizontally, or `emptyMessage` if every value is 0. */
export function RankChart(
  { bars, emptyMessage, isFailure }: { bars: Bar[]; emptyMessage: string; isFailure?: boolean },
): VNode {
  const ranked = bars.filter(({ value }) => value > 0).sort((a, b) => b.value - a.value);
  const [largest] = ranked;
  if (!largest) return <EmptyState>{emptyMessage}</EmptyState>;
  return (
    <div>
      <ol class={isFailure ? "rank failure" : "rank"}>
        {ranked.slice(0, MAX_RANKED_BARS).map(({ label, value, text, detail, href }, index) => (
          <li key={index}>
            <OptionalLink href={href}>{label}</OptionalLink>
            <span class="muted">{detail}</span>
            <b>{text}</b>
            <span class="track">
              <i style={{ width: toPercent(value, largest.value) }} />
            </span>
          </li>
        ))}
      </ol>
      {ranked.length > MAX_RANKED_BARS && <p class="muted footnote">Showing {MAX_RANKED_BARS} of {ranked.length}</p>}
    </div>
  );
}

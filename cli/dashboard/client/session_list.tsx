// @ts-types="@types/d3-array"
import { ascending, descending, sort } from "d3-array";
import type { VNode } from "preact";
import type { DashboardSession } from "../data.ts";
import { formatCount, formatInteger } from "../../../core/util/text.ts";
import { formatLocalMinute } from "../../../core/util/time.ts";
import { EmptyState } from "../components/layout.tsx";
import { getSessionUrl, type Route, updateQuery } from "./router.ts";

const PAGE_SIZE = 50;

interface SortableColumn {
  name: string;
  className: string;
  getValue(session: DashboardSession): string | number;
  render?(session: DashboardSession): VNode | string;
}

const COLUMNS: SortableColumn[] = [
  {
    name: "Title",
    className: "title",
    getValue: (session) => session.title.toLowerCase(),
    render: (session) => (
      <>
        <a href={getSessionUrl(session.key)}>{session.title}</a>
        <p class="muted">{[session.agent, session.project, ...session.branches].filter(Boolean).join(" · ")}</p>
      </>
    ),
  },
  {
    name: "Started",
    className: "numeric date",
    getValue: ({ startedAt }) => startedAt,
    render: ({ startedAt }) => formatLocalMinute(startedAt),
  },
  { name: "Prompts", className: "numeric wide-only", getValue: ({ prompts }) => prompts },
  { name: "Corrections", className: "numeric wide-only", getValue: ({ corrections }) => corrections },
  { name: "Failures", className: "numeric wide-only", getValue: ({ failures }) => failures },
  {
    name: "Cost",
    className: "numeric",
    getValue: ({ cost }) => cost,
    render: ({ costText }) => costText,
  },
];

function filterSessions(
  sessions: DashboardSession[],
  { q = "", branch, since = "", until = "9" }: Route["query"],
): DashboardSession[] {
  const words = q.toLowerCase().split(/\s+/);
  return sessions.filter(({ title, id, agent, project, branches, days }) => {
    const text = [title, id, agent, project, ...branches].join("\n").toLowerCase();
    return words.every((word) => text.includes(word)) && (branch === undefined || branches.includes(branch)) &&
      days.some((day) => day >= since && day <= until);
  });
}

/** Renders one page of the `sessions` that match `query`, with the search, sort and page controls. */
export function SessionList({ sessions, query }: { sessions: DashboardSession[]; query: Route["query"] }): VNode {
  const sortColumn = COLUMNS.find(({ name }) => name.toLowerCase() === (query.sort ?? "started"));
  const isAscending = query.order === "asc";
  const compare = isAscending ? ascending : descending;
  const matches = sort(
    filterSessions(sessions, query),
    (a, b) => compare(sortColumn?.getValue(a), sortColumn?.getValue(b)),
  );
  const pageCount = Math.ceil(matches.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(pageCount, Number.parseInt(query.page ?? "") || 1));
  const offset = (page - 1) * PAGE_SIZE;
  const rows = matches.slice(offset, offset + PAGE_SIZE);
  const sortBy = (column: SortableColumn): void => {
    const shouldAscend = column === sortColumn ? !isAscending : column.name === "Title";
    updateQuery({ sort: column.name.toLowerCase(), order: shouldAscend ? "asc" : undefined, page: undefined });
  };
  const renderPageButton = (label: string, targetPage: number): VNode => {
    const isDisabled = targetPage < 1 || targetPage > pageCount;
    const showPage = (): void => {
      if (isDisabled) return;
      updateQuery({ page: String(targetPage) });
      scrollTo(0, 0);
    };
    return <button type="button" aria-disabled={isDisabled} onClick={showPage}>{label}</button>;
  };
  const sortOrder = isAscending ? "ascending" : "descending";
  return (
    <div class="card">
      <SearchBar query={query}>
        {pageCount > 1 ? `${formatInteger(offset + 1)}–${formatInteger(offset + rows.length)} of ` : ""}
        {formatCount(matches.length, "session")}
      </SearchBar>
      {!rows.length
        ? (
          <EmptyState>
            No session matches. <a href="#/sessions">Clear the filters</a>
          </EmptyState>
        )
        : (
          <table class="sessions" aria-label="Sessions">
            <thead>
              <tr>
                {COLUMNS.map((column) => (
                  <th
                    key={column.name}
                    scope="col"
                    class={column.className}
                    aria-sort={column === sortColumn ? sortOrder : undefined}
                  >
                    <button type="button" onClick={() => sortBy(column)}>{column.name}</button>
                  </th>
                ))}
              </tr>
            </thead>
            <tbody data-column-size={PAGE_SIZE}>
              {rows.map((session) => (
                <tr key={session.key}>
                  {COLUMNS.map(({ name, className, getValue, render }) => (
                    <td key={name} class={className}>
                      {render?.(session) ?? formatInteger(Number(getValue(session)))}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        )}
      {pageCount > 1 && (
        <nav class="pager" aria-label="Pages">
          {renderPageButton("Previous", page - 1)}
          <span class="muted">Page {page} of {pageCount}</span>
          {renderPageButton("Next", page + 1)}
        </nav>
      )}
    </div>
  );
}

/** Renders the search field, a button that removes each active filter, and `children` as the result count. */
function SearchBar({ query, children }: { query: Route["query"]; children: string[] }): VNode {
  const removeFilter = (name: string): void => {
    updateQuery({ [name]: undefined, page: undefined });
    document.querySelector("input")?.focus();
  };
  return (
    <div class="toolbar" role="search">
      <input
        type="search"
        aria-label="Search sessions"
        aria-keyshortcuts="/"
        placeholder="Search by title, branch, agent or ID"
        value={query.q ?? ""}
        onInput={({ currentTarget }) => updateQuery({ q: currentTarget.value || undefined, page: undefined })}
      />
      {["branch", "since", "until"].filter((name) => name in query).map((name) => (
        <button
          key={name}
          type="button"
          class="filter"
          title="Remove this filter"
          onClick={() => removeFilter(name)}
        >
          {name}: {query[name] || "none"}
        </button>
      ))}
      <p class="muted" role="status">{children}</p>
    </div>
  );
}

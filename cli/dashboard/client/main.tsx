import { render, type VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Dashboard } from "../data.ts";
import { formatCount, formatInteger } from "../../../core/util/text.ts";
import { formatLocalMinute } from "../../../core/util/time.ts";
import { Card, EmptyState, OptionalLink } from "../components/layout.tsx";
import { ActivityCard, BreakdownCards, formatScope, RulesCard, SpendCard, Totals } from "../components/overview.tsx";
import { handleKeyDown } from "./keyboard.ts";
import { getSessionsUrl, getSessionUrl, type Route, updateQuery, useRoute } from "./router.ts";
import { SessionList } from "./session_list.tsx";
import { formatSessionSubtitle, SessionView } from "./session_view.tsx";

const dashboard: Dashboard = JSON.parse(document.getElementById("data")?.textContent ?? "");
const { overview, sessions } = dashboard;

const NO_SESSIONS = (
  <div class="card">
    <EmptyState>
      No sessions found. <code>debrief dashboard --all-projects</code> covers every project.
    </EmptyState>
  </div>
);

function OverviewView({ query }: { query: Route["query"] }): VNode {
  const grouping = query.by === "agent" ? "agent" : "model";
  const props = { overview, getSessionsUrl };
  const groupingSwitch = (
    <div class="switch" role="group" aria-label="Split by">
      {["Model", "Agent"].map((name) => (
        <button
          key={name}
          type="button"
          aria-pressed={name.toLowerCase() === grouping}
          onClick={() => updateQuery({ by: name.toLowerCase() })}
        >
          {name}
        </button>
      ))}
    </div>
  );
  return (
    <>
      {!sessions.length ? NO_SESSIONS : (
        <>
          <Totals {...props} />
          <SpendCard {...props} grouping={grouping} action={groupingSwitch} />
          <BreakdownCards {...props} />
          <ActivityCard {...props} />
        </>
      )}
      <div class="columns">
        <CorrectionsCard />
        <RulesCard {...props} />
      </div>
    </>
  );
}

function CorrectionsCard(): VNode {
  const { corrections, correctionGroupCount, correctionsSince } = dashboard;
  const period = correctionsSince
    ? `since ${correctionsSince}; --since selects another start`
    : "of all selected sessions";
  const omission = correctionGroupCount > corrections.length
    ? `. Showing ${corrections.length} of ${correctionGroupCount}.`
    : "";
  const note = `Unreviewed corrections ${period}${omission}`;
  return (
    <Card title="Repeated corrections" note={note}>
      {!corrections.length && <EmptyState>None was repeated in that period.</EmptyState>}
      <div>
        {corrections.map(({ label, sessionCount, examples }, index) => (
          <details key={index}>
            <summary>
              <span>
                {label} <span class="muted">{examples[0]?.quote}</span>
              </span>{" "}
              <span class="badge warning">{formatCount(sessionCount, "session")}</span>
            </summary>
            {examples.map(({ key, quote }, index) => (
              <blockquote key={index}>
                <OptionalLink href={key && getSessionUrl(key)}>{quote}</OptionalLink>
              </blockquote>
            ))}
          </details>
        ))}
      </div>
    </Card>
  );
}

function resolveView({ path, query }: Route): { title: string; subtitle?: string; content: VNode } {
  const subtitle = [overview.name, formatScope(overview)].filter(Boolean).join(" · ");
  if (path === "/") return { title: "Overview", subtitle, content: <OverviewView query={query} /> };
  if (path === "/sessions") {
    const content = sessions.length ? <SessionList sessions={sessions} query={query} /> : NO_SESSIONS;
    return { title: "Sessions", subtitle, content };
  }
  const session = sessions.find(({ key }) => path === `/sessions/${key}`);
  if (session) {
    const content = <SessionView key={session.key} session={session} />;
    return { title: session.title, subtitle: formatSessionSubtitle(session), content };
  }
  const content = (
    <EmptyState>
      This dashboard has no such session or page. <a href="#/sessions">List its sessions</a>
    </EmptyState>
  );
  return { title: "Not found", content };
}

/** Switches between light and dark. The initial theme is the system's. */
function ThemeButton(): VNode {
  const [isDark, setIsDark] = useState(matchMedia("(prefers-color-scheme: dark)").matches);
  const toggleTheme = (): void => {
    document.documentElement.style.colorScheme = isDark ? "light" : "dark";
    setIsDark(!isDark);
  };
  return <button type="button" class="theme" aria-label="Dark theme" aria-pressed={isDark} onClick={toggleTheme} />;
}

function App(): VNode {
  const route = useRoute();
  const { title, subtitle, content } = resolveView(route);
  useLayoutEffect(() => void (document.title = `${title} · ${overview.name} · Debrief`), [title]);
  return (
    <>
      <header class="top-bar">
        <p class="brand">Debrief</p>
        <nav aria-label="Views">
          <a href="#/" aria-current={route.path === "/" ? "page" : undefined}>Overview</a>
          <a href="#/sessions" aria-current={route.path.startsWith("/sessions") ? "page" : undefined}>
            Sessions <span class="badge">{formatInteger(sessions.length)}</span>
          </a>
        </nav>
        <ThemeButton />
      </header>
      <main>
        <hgroup>
          <h1 tabIndex={-1}>{title}</h1>
          <p class="muted">{subtitle}</p>
        </hgroup>
        {content}
      </main>
      <footer class="muted">
        {dashboard.notes.map((note) => <p key={note}>{note}</p>)}
        <p>
          Generated{" "}
          {formatLocalMinute(dashboard.generatedAt)}. This page contains your prompts; to share the metrics, use{" "}
          <code>debrief report --html</code>.
        </p>
      </footer>
    </>
  );
}

addEventListener("keydown", handleKeyDown);
render(<App />, document.body);

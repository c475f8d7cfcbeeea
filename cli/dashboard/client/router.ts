// The URL fragment holds the whole view state, as in `#/sessions?q=lock&sort=cost`, so every view is a deep link.
import { useLayoutEffect, useState } from "preact/hooks";

export interface Route {
  path: string;
  query: Record<string, string>;
}

function formatUrl(path: string, query: Route["query"] = {}): string {
  const search = String(new URLSearchParams(query));
  return `#${path}${search && `?${search}`}`;
}

export const getSessionsUrl = (query: Route["query"]): string => formatUrl("/sessions", query);
export const getSessionUrl = (key: string, query?: Route["query"]): string => formatUrl(`/sessions/${key}`, query);

function parseRoute(): Route {
  const [, path, search] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { path: path || "/", query: Object.fromEntries(new URLSearchParams(search)) };
}

/** Applies `changes` to the query without adding a history entry. An undefined value removes its parameter. */
export function updateQuery(changes: Record<string, string | undefined>): void {
  const { path, query } = parseRoute();
  const entries = Object.entries({ ...query, ...changes }).filter(([, value]) => value !== undefined);
  history.replaceState(history.state, "", formatUrl(path, Object.fromEntries(entries) as Route["query"]));
  dispatchEvent(new Event("hashchange"));
}

/** Saves the scroll position and the clicked link in the history entry that the link leaves. */
function savePosition({ target }: MouseEvent): void {
  const link = target instanceof Element ? target.closest("a") : null;
  if (!link) return;
  // A link to the current URL causes no `hashchange`.
  if (link.href === location.href) requestAnimationFrame(focusTarget);
  else history.replaceState({ scrollY, href: link.getAttribute("href") }, "");
}

/** Focuses the element whose id is the `focus` parameter, or else the heading of the view. */
function focusTarget(): void {
  scrollTo(0, 0);
  (document.getElementById(parseRoute().query.focus ?? "") ?? document.querySelector("h1"))?.focus();
}

/** Returns to the link by which the user left this history entry, or else calls `focusTarget`. */
function restorePosition(): void {
  const { scrollY = 0, href = "" } = history.state ?? {};
  const link = document.querySelector<HTMLElement>(`main a[href="${CSS.escape(href)}"]`);
  if (!link) return focusTarget();
  link.focus({ preventScroll: true });
  scrollTo(0, scrollY);
}

/** Returns the current route, and moves the focus and the scroll position after a navigation. */
export function useRoute(): Route {
  const [route, setRoute] = useState(parseRoute);
  const [initialRoute] = useState(route);
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    addEventListener("hashchange", () => setRoute(parseRoute()));
    addEventListener("click", savePosition);
  }, []);
  useLayoutEffect(() => {
    if (route !== initialRoute || route.query.focus) restorePosition();
  }, [route.path, route.query.focus]);
  return route;
}

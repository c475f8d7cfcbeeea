import { getSessionsUrl } from "./router.ts";

/** Handles `/`, which focuses the session search, and the arrow keys within a chart or the session table. */
export function handleKeyDown(event: KeyboardEvent): void {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof HTMLElement)) return;
  if (key === "/" && !target.matches("input, select")) {
    event.preventDefault();
    return focusSearch();
  }
  const group = target.closest<HTMLElement>("[data-column-size]");
  const link = group && findAdjacentLink(group, target, key);
  if (!link) return;
  event.preventDefault();
  link.focus();
}

function focusSearch(): void {
  const input = document.querySelector<HTMLElement>("input[type=search]");
  if (input) return input.focus();
  // The session list is rendered in a microtask of an earlier listener.
  addEventListener("hashchange", () => queueMicrotask(focusSearch), { once: true });
  location.hash = getSessionsUrl({});
}

/** Returns the nearest link in the direction of `key`. The children of `group` fill columns of `data-column-size`. */
function findAdjacentLink(group: HTMLElement, target: HTMLElement, key: string): HTMLElement | undefined {
  const links = [...group.children].map((child) => child.closest("a") ?? child.querySelector("a") ?? undefined);
  if (key === "Home") return links.find(Boolean);
  if (key === "End") return links.findLast(Boolean);
  const columnSize = Number(group.dataset.columnSize);
  const step = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -columnSize, ArrowRight: columnSize }[key];
  const startIndex = links.findIndex((link) => link === target);
  if (!step || startIndex < 0) return undefined;
  for (let index = startIndex + step; index >= 0 && index < links.length; index += step) {
    if (links[index]) return links[index];
  }
}

import type { ListView, TextView } from "../../core/transcripts/row_view.ts";

/** The schema of a message's content, which every agent stores as a string or as blocks that may have a `text`. */
export const CONTENT_SCHEMA = [{ text: "text" }] as const;

export type ContentView = ListView<{ readonly text: TextView }>;

/** Returns the text of `content`. `endLength` has the same meaning as in `TextView.read`. */
export function readContentText(content: ContentView, endLength?: number): string {
  let joined = content.text.read(endLength);
  content.forEach((block) => {
    const text = block.text.read(endLength);
    if (text) joined = joined ? `${joined}\n${text}` : text;
  });
  return joined;
}

export function hasContentText(content: ContentView): boolean {
  let hasText = !content.text.isEmpty;
  content.forEach((block) => hasText ||= !block.text.isEmpty);
  return hasText;
}

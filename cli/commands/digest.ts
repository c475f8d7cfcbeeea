import { buildDigest } from "../../core/services/digest.ts";
import { type Commands, JSON_FLAG, SESSION_FLAG, UsageError } from "../command.ts";
import { print, printJson } from "../io.ts";
import { paginateDigest } from "../view/digest.ts";

export const commands: Commands = {
  "reflect digest": {
    description: "Print a session's turns, its project's unreviewed corrections and the rules, for the agent",
    flags: { ...SESSION_FLAG, "page N": "Print this page of a long digest (default: 1)", ...JSON_FLAG },
    async run({ app, hasFlag, getFlag }) {
      const digest = await buildDigest(app, getFlag("session"));
      const pages = paginateDigest(digest);
      const pageText = getFlag("page") ?? "1";
      const pageNumber = /^\d+$/.test(pageText) ? Number(pageText) : 0;
      const page = pages[pageNumber - 1];
      if (!page) throw new UsageError(`Cannot parse --page: expected 1 to ${pages.length}, got "${pageText}"`);
      if (hasFlag("json")) printJson({ ...digest, turns: page.turns, page: pageNumber, page_count: pages.length });
      else print(page.text);
    },
  },
};

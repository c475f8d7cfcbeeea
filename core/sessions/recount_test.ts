import { assertEquals } from "@std/assert";
import { NO_CUSTOM_CUES } from "../signals/custom_cues.ts";
import { hashText } from "../util/hash.ts";
import { rebuildPromptIds } from "./recount.ts";
import { createSession } from "./state.ts";

Deno.test("recountPrompts excludes the prompts that a fork copied", () => {
  const entries = [{ kind: "prompt", id: "copied", at: 1, text: "start" }, {
    kind: "prompt",
    id: "new",
    at: 3,
    text: "go",
  }];
  const agent = { transcripts: { readEntries: (_path, _cursor, visit) => entries.forEach(visit) } };
  const session = { ...createSession("codex", "s1", { root: "/p", checkout: "/p" }, 2), forkedAt: 2 };
  session.prompts.rows = [1, 2];
  rebuildPromptIds(session, "rollout.jsonl", agent, NO_CUSTOM_CUES);
  assertEquals(session.prompts.rows, [hashText("new")]);
});

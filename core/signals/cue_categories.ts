import type { PhraseTable } from "./phrase_index.ts";

/** What a cue indicates about its turn. `CUE_POINTS` has the points of each category. */
export type CueCategory =
  | "remember" // An explicit request to store a rule.
  | "rule" // An instruction that applies from now on.
  | "preference" // An instruction that may apply beyond this task.
  | "praise"
  | "custom" // A correction cue from cues.json.
  | "reminder" // The user has given this instruction before.
  | "mistake" // The agent's work or statement is wrong.
  | "unfixed" // A fix did not work.
  | "undo"
  | "clarification" // The user restates the request.
  | "expectation" // The user expected another result.
  | "failure"
  | "recurrence" // A condition persists.
  | "prohibition"
  | "dislike"
  | "doubt"
  | "alternative"
  | "refusal" // A leading "no".
  | "objection" // A leading "but".
  | "hesitation"
  | "persistence" // "still", "again".
  | "contrast"
  | "negation"
  | "attribution" // A reference to the agent's work.
  | "assent"
  | "apology" // The mistake is the user's.
  | "addition" // A request for new work.
  | "condition" // The rest of the clause is hypothetical.
  | "filler" // May precede a cue that is anchored to the start of a clause.
  | "ignore"; // Suppresses the cues that it contains.

/** The cues of one language. */
export type CueTable = PhraseTable<CueCategory>;

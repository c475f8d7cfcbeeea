/**
 * A `problem` prevents Debrief from working and makes `doctor` fail; a `warning` does not. A `pending` step is one that
 * the agent itself prompts for at its next start, so it is no failure either.
 */
export interface Diagnostic {
  level: "problem" | "warning" | "pending";
  what: string;
  fix: string;
}

export const createProblem = (what: string, fix: string): Diagnostic => ({ level: "problem", what, fix });
export const createWarning = (what: string, fix: string): Diagnostic => ({ level: "warning", what, fix });
export const createPending = (what: string, fix: string): Diagnostic => ({ level: "pending", what, fix });

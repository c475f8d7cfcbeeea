import { assertEquals } from "@std/assert";
import { DAY_MS, HOUR_MS } from "../../core/util/time.ts";
import type { Sandbox } from "./sandbox.ts";
import { createClaudeSession, type SessionOptions } from "./session.ts";

export const PAIN = "Edits failed whenever the formatter had just run.";
export const SUBMISSION = `worked:
  - "Searching was quick."
hurt:
  - what: "${PAIN}"
    tool: Edit
    severity: low
    workaround: "Read it again first."
suggestions:
  - "Show the nearest match."
`;

/**
 * Returns feedback helpers for `sandbox`, and sets its time zone so that it is about noon and no test crosses midnight.
 */
export function createFeedbackFixture(sandbox: Sandbox, directory = ".debrief/feedback") {
  const now = new Date();
  const offsetHours = now.getUTCHours() - 12;
  sandbox.env.TZ = `Etc/GMT${offsetHours < 0 ? "" : "+"}${offsetHours}`;
  const getDate = (daysAgo = 0) => new Date(Number(now) - daysAgo * DAY_MS).toISOString().slice(0, 10);
  const getPath = (daysAgo = 0) => `${directory}/feedback-${getDate(daysAgo)}.md`;

  const feedback = {
    getDate,
    getPath,
    readText: (daysAgo = 0) => sandbox.read(getPath(daysAgo)) ?? "",

    /** Creates an open session with `prompts` prompts over `hours`, last active `daysAgo` days ago. */
    async createSession({ prompts = 2, hours = 0.5, daysAgo = 0, ...options }: SessionOptions & SessionSize = {}) {
      const stepMs = Math.ceil(hours * HOUR_MS / (2 * prompts - 1));
      const start = Number(now) - daysAgo * DAY_MS - hours * HOUR_MS - stepMs;
      const session = createClaudeSession(sandbox, { start, stepMs, ...options });
      await session.start();
      for (let index = 0; index < prompts; index++) {
        session.appendUserRow(`Step ${index}`);
        session.appendReply();
      }
      return session;
    },

    runAdd: ({ id }: { id: string }, stdin = SUBMISSION) =>
      sandbox.run(["feedback", "add"], { stdin, env: { CLAUDE_CODE_SESSION_ID: id } }),

    /** Runs `feedback add`, asserts that it succeeds, and returns its stdout. */
    async addSuccessfully(session: { id: string }, stdin?: string) {
      const { code, out, err } = await feedback.runAdd(session, stdin);
      assertEquals(code, 0, err);
      return out;
    },

    /** Returns the date and state of each feedback file. */
    listFileStates: async (): Promise<string[][]> =>
      (await sandbox.runJson(["feedback", "list"])).files.map((
        { date, state }: Record<string, string>,
      ) => [date, state]),
  };
  return feedback;
}

interface SessionSize {
  prompts?: number;
  hours?: number;
  daysAgo?: number;
}

import { join } from "@std/path";
import { DAY_MS, HOUR_MS } from "../../core/util/time.ts";
import type { Sandbox } from "../../tests/support/sandbox.ts";
import { createClaudeSession } from "../../tests/support/session.ts";

const TASKS = [
  ["checkout-v2", "Split the checkout form into address and payment steps", "src/checkout/form.ts"],
  ["main", "Upgrade the date library and fix the type errors", "src/dates.ts"],
  ["search-filters", "Add price and brand filters to the search page", "src/search/filters.ts"],
  ["checkout-v2", "Retry a declined payment without emptying the cart", "src/checkout/payment.ts"],
  ["fix/cart-rounding", "The cart total is off by one cent with two discounts", "src/cart/total.ts"],
  ["order-emails", "Send a confirmation email when an order ships", "src/orders/email.ts"],
  ["search-filters", "Find out why the search query is slow for large catalogs", "src/search/query.ts"],
] as const;
const FOLLOW_UPS = ["Add tests for that.", "Handle an empty response too.", "Update the docs.", "Good. Commit it."];
const CORRECTIONS = [
  "No, that's wrong. Use pnpm here, not npm.",
  "I told you not to edit the generated files. Change the schema instead.",
  "No, don't skip the failing test. Fix it.",
];
/** Each command, and the number of its runs per failure. */
const COMMANDS = [["pnpm lint", 3], ["pnpm test", 5], ["tsc --noEmit", 7], ["git push", 11], [
  "docker compose up",
  13,
]] as const;
const MODELS = ["claude-sonnet-4-5", "claude-opus-4-5", "claude-sonnet-4-5", "claude-opus-4-5", "claude-haiku-4-5"];

/** Writes `dayCount` days of synthetic transcripts, as a user has before installing Debrief. */
export function writePastTranscripts(sandbox: Sandbox, dayCount = 21): void {
  let sessionIndex = 0;
  for (let day = dayCount; day > 0; day--) {
    const sessionCount = day % 7 === 4 ? 0 : 1 + day * day % 13 % 3;
    for (let index = 0; index < sessionCount; index++) {
      writeSession(sandbox, sessionIndex++, Date.now() - day * DAY_MS + index * HOUR_MS);
    }
  }
}

function writeSession(sandbox: Sandbox, index: number, start: number): void {
  const [gitBranch, firstPrompt, file] = TASKS[index % TASKS.length] ?? TASKS[0];
  const session = createClaudeSession(sandbox, { start, stepMs: 20_000 });
  const { appendRow } = session;
  session.appendRow = (fields) => appendRow({ ...fields, gitBranch });
  for (let turn = 0; turn < 3 + index * index % 11; turn++) {
    const correction = turn === 2 && CORRECTIONS[index % 4 && index % 9];
    session.appendUserRow(turn ? correction || FOLLOW_UPS[(turn - 1) % FOLLOW_UPS.length] : firstPrompt);
    if (turn === 1 && index % 4 === 0) session.appendToolCall("Bash", { input: { command: "npm install" } });
    if (turn % 2 === 0) session.appendEdit(join(sandbox.project, file));
    for (const [command, runsPerFailure] of COMMANDS.slice(0, 1 + (index + turn) % COMMANDS.length)) {
      const failed = (3 * index + turn) % runsPerFailure === 0;
      session.appendToolCall("Bash", { input: { command }, failed, output: failed ? "Exit code 1" : "ok" });
    }
    const usage = {
      output_tokens: 9000,
      cache_read_input_tokens: 90_000 + 8000 * turn,
      cache_creation_input_tokens: 9000,
    };
    session.appendReply("Done.", usage, MODELS[index % MODELS.length]);
  }
}

import { createSandbox } from "../../tests/support/sandbox.ts";
import { createClaudeSession } from "../../tests/support/session.ts";
import { createRatioResult, type Result } from "./result.ts";
import { createStartupRunner, measureRunners } from "./timing.ts";

const SESSION_COUNT = 3000;
const CORRECTIONS = ["No, that's wrong, lint fails in", "I told you not to edit", "That's still broken in"];

export async function benchDigest(): Promise<Result[]> {
  await using sandbox = createSandbox();
  for (let index = 0; index < SESSION_COUNT; index++) {
    const session = createClaudeSession(sandbox, { start: Date.now() - (index + 10) * 600_000 });
    session.appendUserRow(`Add a test for module${index}.`);
    session.appendToolCall("Bash", { input: { command: "npm test" }, failed: index % 5 === 0 });
    session.appendReply();
    session.appendUserRow(`${CORRECTIONS[index % CORRECTIONS.length]} module${index}.`);
    session.appendReply();
  }
  await sandbox.runSuccessfully(["reflect", "digest"]);
  const getTiming = measureRunners(
    { startup: createStartupRunner(sandbox), digest: { sandbox, command: [sandbox.binary, "reflect", "digest"] } },
    5,
    3,
  );
  const name = `Repeated digest, ${SESSION_COUNT} sessions with a correction each`;
  return [createRatioResult(name, getTiming("digest").ms, getTiming("startup").ms, "--version", 5)];
}

import { join } from "@std/path";
import { formatInteger } from "../../core/util/text.ts";
import { createSandbox } from "../../tests/support/sandbox.ts";
import { launchBrowser } from "../browser.ts";
import { writeSessions } from "./corpus.ts";
import { createMemoryResult, type Result } from "./result.ts";
import { measureRunners } from "./timing.ts";

const MAX_INTERACTION_MS = 100;

/** Scripts that act on the session list. Each resolves after the frame that shows its result. */
const INTERACTIONS = [
  `location.hash = "#/sessions"`,
  `document.querySelector("th button").click()`,
  `Object.assign(document.querySelector("input"), { value: "e" }).dispatchEvent(new Event("input"))`,
  `document.querySelector("tbody a").click()`,
].map((action) =>
  `new Promise((resolve) => {
    const startedAt = performance.now();
    ${action};
    setTimeout(() => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - startedAt))));
  })`
);

export async function benchDashboard(): Promise<Result[]> {
  const results: Result[] = [];
  for (const sessionCount of [300, 3000]) {
    await using sandbox = createSandbox();
    writeSessions(sandbox, sessionCount, 0);
    const args = ["dashboard", "--no-open"];
    await sandbox.runSuccessfully(args);
    const { ms, bytes } = measureRunners({ repeated: { sandbox, command: [sandbox.binary, ...args] } }, 1, 3)(
      "repeated",
    );
    const path = join(sandbox.store, "dashboard.html");

    await using browser = await launchBrowser();
    const page = await browser.newPage();
    await page.goto(`file://${path}`);
    const loadMs = Number(await page.evaluate(`performance.getEntriesByType("navigation")[0].domComplete`));
    let slowestMs = 0;
    for (const script of INTERACTIONS) slowestMs = Math.max(slowestMs, Number(await page.evaluate(script)));

    const scale = `${formatInteger(sessionCount)} sessions`;
    results.push(
      { name: `Repeated \`dashboard\`, ${scale}`, measurement: `${Math.round(ms)} ms, ${Math.round(bytes / 1e6)} MB` },
      createMemoryResult(`Dashboard file, ${scale}`, Deno.statSync(path).size, 5),
      {
        name: `Dashboard in Chromium, ${scale}`,
        measurement: `loads in ${Math.round(loadMs)} ms; slowest interaction ${Math.round(slowestMs)} ms`,
        goal: { text: `interactions under ${MAX_INTERACTION_MS} ms`, met: slowestMs < MAX_INTERACTION_MS },
      },
    );
  }
  return results;
}

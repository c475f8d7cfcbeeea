import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { DAY_MS } from "../../core/util/time.ts";
import { launchBrowser } from "../../tools/browser.ts";
import { writePastTranscripts } from "../../tools/demo/past.ts";
import { createSandbox, type Sandbox } from "../support/sandbox.ts";
import { createClaudeSession } from "../support/session.ts";

const HOSTILE_TITLES = [
  "</script><script>document.title='injected'</script>",
  "<!--<script>",
  `"><img src=x onerror="document.title='injected'">`,
  "$& $` ${title} &lt;b&gt; __proto__",
  "W".repeat(70),
];

/** Runs `test` on a new page. Fails on a console error, such as a CSP violation, and on a request for another file. */
async function withPage(sandbox: Sandbox, test: (page: Page, url: string) => Promise<void>) {
  await sandbox.runSuccessfully(["dashboard", "--no-open"]);
  await using browser = await launchBrowser();
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, timezoneId: "UTC" });
  const errors: string[] = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("request", (request) => /^file:.*\.html/.test(request.url()) || errors.push(request.url()));
  await test(page, `file://${join(sandbox.store, "dashboard.html")}`);
  assertEquals(errors, []);
}

const waitForHeading = (page: Page, name: string) =>
  page.getByRole("heading", { level: 1, name, exact: true }).waitFor();
const getFocusedText = (page: Page) => page.locator(":focus").innerText();
const getCard = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const getTitles = (page: Page) => page.locator("tbody a").allTextContents();
const waitForCount = (page: Page, text: string) => page.getByRole("status").getByText(text, { exact: true }).waitFor();
const hasHorizontalOverflow = (page: Page) => page.evaluate("document.documentElement.scrollWidth > innerWidth");

async function listAccessibilityViolations(page: Page) {
  await page.evaluate(axe.source);
  return await page.evaluate(
    "axe.run({ preload: false }).then((result) => result.violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`))",
  );
}

Deno.test("dashboard presents a history", async (t) => {
  await using sandbox = createSandbox();
  writePastTranscripts(sandbox, 45);
  await sandbox.runSuccessfully(["rules", "add", "Use pnpm, never npm.", "--deny-command", "npm install"]);
  await sandbox.runSuccessfully(["rules", "add", "Keep functions short."]);
  const { sessions } = await sandbox.runJson(["sessions", "--sort", "cost", "--limit", "1000"]);
  const formatUsd = (amount: number) => `$${amount.toFixed(2)}`;

  await withPage(sandbox, async (page, url) => {
    await t.step("the overview shows the numbers of the commands", async () => {
      await page.goto(url);
      const { totals, rows: [branch] } = await sandbox.runJson(["report", "--by", "branch"]);
      assertEquals(await page.locator("dd").first().innerText(), formatUsd(totals.cost_usd));
      const getFirstBar = (name: string) => getCard(page, name).getByRole("listitem").first().innerText();
      assertEquals((await getFirstBar("Cost by branch")).trim().split(/\n+/), [
        branch.key,
        `${branch.sessions} sessions`,
        formatUsd(branch.cost_usd),
      ]);
      assertMatch(await getFirstBar("Failing commands"), /^pnpm lint\n/);
      assertMatch(await getCard(page, "Repeated corrections").innerText(), /pnpm[^]*\d+ sessions/);
      const { rules } = await sandbox.runJson(["rules"]);
      const { before } = rules.find(({ checks }: { checks: [] }) => checks.length).violations;
      assert(before > 0);
      const getRule = (hasText: string) => getCard(page, "Rules").getByRole("listitem").filter({ hasText });
      assertEquals(await getRule("Use pnpm").locator("dd").allTextContents(), [String(before), "0", "0"]);
      assertStringIncludes(await getRule("Keep functions").innerText(), "not measured");
      await page.getByRole("button", { name: "Agent" }).click();
      await getCard(page, "Spend by day").locator(".legend").getByText(`claude ${formatUsd(totals.cost_usd)}`)
        .waitFor();
    });

    await t.step("a branch links to its sessions", async () => {
      const expected = await sandbox.runJson(["sessions", "--branch", "fix/cart-rounding"]);
      await page.getByRole("link", { name: "fix/cart-rounding" }).click();
      await waitForCount(page, `${expected.sessions.length} sessions`);
      await page.getByRole("button", { name: "branch: fix/cart-rounding" }).click();
      await waitForCount(page, `1–50 of ${sessions.length} sessions`);
      await page.getByRole("button", { name: "Next" }).click();
      await waitForCount(page, `51–${sessions.length} of ${sessions.length} sessions`);
    });

    await t.step("the keyboard reaches a chart's columns and a session", async () => {
      await page.goto(url);
      const columns = page.getByRole("group", { name: "Spend by day" }).getByRole("link");
      await page.getByRole("button", { name: "Agent" }).focus();
      for (const key of ["Tab", "Home", "ArrowRight"]) await page.keyboard.press(key);
      assertEquals(await page.locator(":focus").getAttribute("href"), await columns.nth(1).getAttribute("href"));
      assert(await page.locator(":focus .tooltip").isVisible());
      await page.keyboard.press("/");
      await page.locator("input:focus").waitFor();
      await page.keyboard.type("CENT total");
      await page.waitForURL(/q=CENT\+total$/);
      assertEquals(new Set(await getTitles(page)), new Set(["The cart total is off by one cent with two discounts"]));
      await page.locator("tbody a").first().focus();
      const href = await page.locator("tbody a").nth(1).getAttribute("href");
      for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
      await waitForHeading(page, "The cart total is off by one cent with two discounts");
      assertEquals(await page.locator("h1:focus").count(), 1);
      await page.goBack();
      await waitForHeading(page, "Sessions");
      assertEquals(await page.getByRole("searchbox").inputValue(), "CENT total");
      assertEquals(await page.locator(":focus").getAttribute("href"), href);
    });

    await t.step("the most expensive session opens into its turns, also after a reload", async () => {
      await page.goto(`${url}#/sessions`);
      await page.getByRole("button", { name: "Cost" }).click();
      assertMatch(await page.locator("[aria-sort=descending]").innerText(), /^Cost/);
      await page.locator("tbody a").first().click();
      await page.reload();
      const id = (await page.locator("code", { hasText: "debrief show" }).innerText()).split(" ").at(2) ?? "";
      const { title, cost_usd, turns } = await sandbox.runJson(["show", id]);
      await waitForHeading(page, title);
      assertEquals(cost_usd, sessions[0].cost_usd);
      assertEquals(await page.locator("dd").first().innerText(), formatUsd(cost_usd));
      assertEquals(
        await page.locator(".prompt").allTextContents(),
        turns.map(({ prompt }: { prompt: string }) => prompt),
      );
      await page.getByRole("group", { name: "Cost by turn" }).getByRole("link").nth(2).click();
      await page.locator(".turn:focus").waitFor();
      assertStringIncludes(await getFocusedText(page), turns[2].prompt);
      await page.goBack();
      await page.locator(".column:focus").waitFor();
    });

    await t.step("every view passes axe and fits the screen, in both themes", async () => {
      await sandbox.runSuccessfully(["report", "--html", "report.html"]);
      const views = [page.url(), url, `${url}#/sessions`, `file://${join(sandbox.project, "report.html")}`];
      for (const [colorScheme, width] of [["light", 1280], ["dark", 320]] as const) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize({ width, height: 800 });
        for (const view of views) {
          await page.goto(view);
          assertEquals([await listAccessibilityViolations(page), await hasHorizontalOverflow(page)], [[], false], view);
        }
      }
    });

    await t.step("the theme button overrides the system's theme", async () => {
      await page.emulateMedia({ colorScheme: "dark" });
      await page.goto(url);
      await page.reload();
      const getBackground = () => page.evaluate("getComputedStyle(document.documentElement).backgroundColor");
      assertEquals(await getBackground(), "rgb(14, 17, 22)");
      await page.getByRole("button", { name: "Dark theme", pressed: true }).click();
      assertEquals(await getBackground(), "rgb(246, 247, 249)");
    });
  });
});

Deno.test("dashboard shows hostile text as text", async () => {
  await using sandbox = createSandbox({ name: "<i>project" });
  for (const [index, title] of HOSTILE_TITLES.entries()) {
    const session = createClaudeSession(sandbox, { start: Date.now() - (index + 1) * DAY_MS });
    session.appendUserRow(title, { gitBranch: title });
    session.appendToolCall(title, { failed: true });
    session.appendEdit(join(sandbox.project, title));
    session.appendReply("Done.", {}, title);
    session.appendUserRow("No, that's wrong. Never use <img src=x> in templates.");
  }
  await sandbox.runSuccessfully(["rules", "add", HOSTILE_TITLES[2] ?? ""]);
  await withPage(sandbox, async (page, url) => {
    const assertInert = async () => {
      assertEquals(await page.locator("img, body script, hgroup i").count(), 0);
      assertEquals(await hasHorizontalOverflow(page), false);
    };
    await page.setViewportSize({ width: 360, height: 800 });
    await page.goto(url);
    assertEquals(await page.title(), "Overview · <i>project · Debrief");
    assertStringIncludes(await getCard(page, "Rules").innerText(), HOSTILE_TITLES[2] ?? "");
    await assertInert();
    await page.goto(`${url}#/sessions`);
    await waitForHeading(page, "Sessions");
    assertEquals(await getTitles(page), HOSTILE_TITLES);
    for (const name of HOSTILE_TITLES) {
      await page.getByRole("link", { name, exact: true }).click();
      await waitForHeading(page, name);
      await assertInert();
      await page.goBack();
    }
    await page.goto(`${url}#/sessions?branch=<img src=x>&sort=__proto__&page=%`);
    await page.getByText("No session matches.").waitFor();
    await assertInert();
  });
});

Deno.test("dashboard's policy blocks markup, inline styles and requests", async () => {
  await using sandbox = createSandbox();
  await withPage(sandbox, async (page, url) => {
    await page.goto(url);
    page.removeAllListeners("console").removeAllListeners("request");
    const directives = await page.evaluate(`new Promise((resolve) => {
      const directives = [];
      addEventListener("securitypolicyviolation", (event) => directives.push(event.effectiveDirective) === 3 && resolve(directives));
      setTimeout(() => resolve(directives), 10000);
      try { document.body.innerHTML = "<b>"; } catch {}
      document.body.setAttribute("style", "color: red");
      fetch("data:,").catch(() => {});
    })`);
    assertEquals((directives as string[]).sort(), ["connect-src", "require-trusted-types-for", "style-src-attr"]);
  });
});

Deno.test("dashboard explains an empty history, an unknown link and a deleted transcript", async () => {
  await using sandbox = createSandbox();
  await withPage(sandbox, async (page, url) => {
    await page.goto(url);
    for (const text of ["No sessions found.", "No rules yet."]) await page.getByText(text).waitFor();
    await page.goto(`${url}#/sessions/claude-unknown`);
    await waitForHeading(page, "Not found");

    const session = createClaudeSession(sandbox);
    session.appendUserRow("Add a flag.");
    session.appendReply();
    await sandbox.runSuccessfully(["report"]);
    Deno.removeSync(session.path);
    await sandbox.runSuccessfully(["dashboard", "--no-open"]);
    await page.goto(`${url}#/sessions/claude-${session.id}`);
    await page.reload();
    await page.getByText("The transcript is deleted.").waitFor();
  });
});

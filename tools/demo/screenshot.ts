// Rewrites docs/dashboard.png from synthetic sessions.
import { join } from "@std/path";
import { createSandbox } from "../../tests/support/sandbox.ts";
import { launchBrowser } from "../browser.ts";
import { installCondaPackage, ROOT } from "../provide.ts";
import { runCommand } from "../run.ts";
import { writePastTranscripts } from "./past.ts";

await using sandbox = createSandbox({ name: "storefront" });
writePastTranscripts(sandbox, 45);
await sandbox.runSuccessfully(["rules", "add", "Use pnpm, never npm.", "--deny-command", "npm install"]);
await sandbox.runSuccessfully(["rules", "add", "Explain a schema change before making it."]);
await sandbox.runSuccessfully(["dashboard", "--no-open"]);

await using browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 1200, height: 800 } });
await page.goto(`file://${join(sandbox.store, "dashboard.html")}`);
const path = join(ROOT, "docs", "dashboard.png");
await page.screenshot({ path, fullPage: true });
runCommand(join(installCondaPackage("pngquant"), "pngquant"), ["--force", "--nofs", "--output", path, path]);

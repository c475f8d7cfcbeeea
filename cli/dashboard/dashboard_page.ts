import { SCRIPT, STYLE } from "./assets.generated.ts";
import { type Dashboard, serializeForScript } from "./data.ts";
import { renderDocument } from "./document.ts";

/** Returns the CSP source expression that allows an inline element with the content `text`. */
async function computeHashSource(text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return `'sha256-${btoa(String.fromCharCode(...new Uint8Array(digest)))}'`;
}

/** Renders the interactive page. Its script reads `dashboard` from a JSON element; Trusted Types forbid it to parse HTML. */
export async function renderDashboardPage(dashboard: Dashboard): Promise<string> {
  const [scriptHash, styleHash] = await Promise.all([SCRIPT, STYLE].map(computeHashSource));
  return renderDocument({
    policy:
      `script-src ${scriptHash}; style-src ${styleHash}; require-trusted-types-for 'script'; trusted-types 'none'`,
    head: `<title>Debrief</title>
<script type="application/json" id="data">${serializeForScript(dashboard)}</script>
<script type="module">${SCRIPT}</script>`,
    body:
      `<noscript><p class="empty">This page needs JavaScript. debrief report --html writes one that does not.</p></noscript>`,
  });
}

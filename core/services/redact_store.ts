// Applies the current redaction rules to each kind of stored text, and changes no stored format.
import { join } from "@std/path";
import { REFLECTIONS_DIR } from "../compaction/reflection_file.ts";
import { redact } from "../privacy/redact.ts";
import { listProjectRoots } from "../projects/registry.ts";
import { type Inbox, listQuotedTurns, openInbox } from "../rules/inbox.ts";
import { listSessionKeys, readSession, type Session, updateSession } from "../sessions/state.ts";
import { logFailure } from "../store/log.ts";
import { listUnsentSessions, readOutboxEntry, updateOutboxEntry } from "../sync/outbox.ts";
import { redactRecordBody } from "../sync/redact_record.ts";
import { listDirectory, readText, statIfExists, writeFileDurably } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { resolveWithinRoot } from "../system/safe_paths.ts";
import { appendChecksum, hasValidChecksum } from "../util/checksum.ts";
import { escapeMarkdown, normalizeLineEndings } from "../util/text.ts";

/** Redacts every file that holds user text, and calls `onComplete` if none failed. See `upgradeStoredText`. */
export async function redactStore(host: Host, requiredRoot: string | undefined, onComplete: () => void): Promise<void> {
  let failureCount = 0;
  async function runStep(step: () => unknown): Promise<void> {
    try {
      await step();
    } catch (error) {
      failureCount++;
      logFailure(host, error);
    }
  }

  if (requiredRoot) await redactInbox(host, requiredRoot);
  await runStep(async () => {
    const roots = new Set(listProjectRoots(host));
    for (const key of listSessionKeys(host)) await runStep(() => redactSessionFile(host, key, roots));
    for (const root of roots) {
      await runStep(() => redactInbox(host, root));
      await runStep(() => redactReflections(root));
    }
    for (const { outbox, key } of listUnsentSessions(host)) await runStep(() => redactOutboxEntry(host, outbox, key));
  });
  if (!failureCount) await runStep(onComplete);
}

/** Redacts the quotes and the last and next handovers of `session` in place. */
export async function redactSession(session: Session): Promise<void> {
  for (const signal of session.quotes) signal.quote = await redact(signal.quote);
  for (const turn of session.handoverTurns?.turns ?? []) {
    turn.text = await redact(turn.text);
    turn.excerpt &&= await redact(turn.excerpt);
  }
  session.handover &&= await replaceQuotes(session.handover, redact);
}

/** Redacts the session `key`, and adds its project to `roots`. */
async function redactSessionFile(host: Host, key: string, roots: Set<string>): Promise<void> {
  const stored = readSession(host, key);
  if (!stored) return;
  roots.add(stored.root);
  if (!stored.quotes.length && !stored.handover && !stored.handoverTurns) return;
  await updateSession(host, key, async (session) => {
    const before = JSON.stringify(session);
    if (session) await redactSession(session);
    return JSON.stringify(session) === before ? undefined : session;
  });
}

/** Applies `transform` to the quote in each `- prefix “quote”` line of a handover or a reflection file. */
async function replaceQuotes(text: string, transform: (quote: string) => Promise<string>): Promise<string> {
  const lines = await Promise.all(
    text.split("\n").map(async (line) => {
      const [, prefix, quote] = /^(- [^“]*“)(.*)”$/s.exec(line) ?? [];
      return quote ? `${prefix}${await transform(quote)}”` : line;
    }),
  );
  return lines.join("\n");
}

async function redactInbox(host: Host, root: string): Promise<void> {
  const replaceTexts = (inbox: Inbox, replace: (text: string) => string): void => {
    for (const turn of listQuotedTurns(inbox)) turn.quote = replace(turn.quote);
    for (const proposal of inbox.proposals) proposal.text = replace(proposal.text);
    inbox.rejected = inbox.rejected.map(replace);
  };
  // An update is synchronous, so the replacements are computed before it takes the lock.
  const document = openInbox(host, root);
  const texts = new Set<string>();
  replaceTexts(document.read(), (text) => (texts.add(text), text));
  const replacements = new Map<string, string>();
  for (const text of texts) {
    const redactedText = await redact(text);
    if (redactedText !== text) replacements.set(text, redactedText);
  }
  if (replacements.size) document.update((inbox) => replaceTexts(inbox, (text) => replacements.get(text) ?? text));
}

/** Redacts the reflection files whose checksum shows that they are unedited, and renews that checksum. */
async function redactReflections(root: string): Promise<void> {
  if (!statIfExists(join(root, REFLECTIONS_DIR))) return;
  const directory = resolveWithinRoot(root, REFLECTIONS_DIR);
  for (const { name, isFile } of listDirectory(directory)) {
    const path = join(directory, name);
    const text = isFile && /^reflection-.*\.md$/.test(name) && readText(path);
    if (!text || !hasValidChecksum(text)) continue;
    const body = normalizeLineEndings(text).replace(/\n[^\n]+\n*$/, "");
    const redactedBody = await replaceQuotes(body, async (markdown) => {
      const quote = markdown.replace(/\\(.)/g, "$1");
      const redactedQuote = await redact(quote);
      return redactedQuote === quote ? markdown : escapeMarkdown(redactedQuote);
    });
    if (redactedBody !== body) writeFileDurably(path, appendChecksum(redactedBody));
  }
}

async function redactOutboxEntry(host: Host, outbox: string, key: string): Promise<void> {
  const bodies = new Map<string, unknown>();
  for (const record of readOutboxEntry(host, outbox, key)?.records ?? []) {
    if (record.said !== undefined) bodies.set(record.id, await redactRecordBody(record));
  }
  if (!bodies.size) return;
  updateOutboxEntry(
    host,
    outbox,
    key,
    (entry) =>
      entry &&
      { ...entry, records: entry.records.map((record) => ({ ...record, body: bodies.get(record.id) ?? record.body })) },
  );
}

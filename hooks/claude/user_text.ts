/** Matches a message that Claude Code generated in the user role. Older versions mark it only with these tags. */
const GENERATED_MESSAGE =
  /^<(?:command-(?:name|message|args)|local-command-\w+|bash-(?:input|stdout|stderr|notification)|task-notification|teammate-message|agent-notification|user-prompt-submit-hook|user-memory-input|tick)[ >]/;
/** Matches the opening tag of a block that Claude Code inserts before the typed text. */
const PREFIX_BLOCK = /^<(ide_\w+|system-reminder)>/;

/** Returns the text that the user typed in `message`, or undefined if Claude Code generated all of it. */
export function extractTypedText(message: string): string | undefined {
  let rest = message.trim();
  for (let match; (match = PREFIX_BLOCK.exec(rest));) {
    const closingTag = `</${match[1]}>`;
    const end = rest.indexOf(closingTag);
    if (end < 0) break;
    rest = rest.slice(end + closingTag.length).trimStart();
    if (!rest) return undefined;
  }
  return GENERATED_MESSAGE.test(rest) ? undefined : rest;
}

/** Returns the command line if `message` runs a custom command with arguments. A built-in's starts with its name. */
export function extractSlashCommand(message: string): string | undefined {
  return /^<command-message>[^<]*<\/command-message>\s*<command-name>([^<]*)<\/command-name>\s*<command-args>(\S.*)<\/command-args>/s
    .exec(message)?.slice(1).join(" ");
}

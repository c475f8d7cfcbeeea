import type { ErrorType } from "../agent/entry.ts";

const ERROR_PATTERNS: [ErrorType, RegExp][] = [
  ["cancelled", /sibling tool call errored/i],
  ["edit_mismatch", /to replace not found|matches of the string|could not find (the exact|edits)|expected lines/i],
  ["stale_read", /has not been read yet|modified since read|unexpectedly modified/i],
  ["timeout", /timed out|timeout exceeded|ETIMEDOUT/i],
  ["command_not_found", /command not found|exit code 127\b|exited with code 127\b/i],
  ["permission", /permission denied|permission to use|requires approval|requested permissions|EACCES|not permitted/i],
  ["too_large", /exceeds maximum|too large/i],
  ["invalid_input", /InputValidationError|validation failed|invalid (input|arguments|param)|no such tool|EISDIR/i],
  ["network", /ECONNREFUSED|ECONNRESET|ENOTFOUND|could not resolve host|connection refused|status code [45]\d\d/i],
  ["exit_code", /^exit code \d|exited with code \d/im],
  ["not_found", /does not exist|no such file|ENOENT|not found/i],
];

/** `classifyToolError` inspects at most this many characters at either end of a message. */
export const ERROR_END_LENGTH = 600;

/** Returns the type of a tool error, based on the start and the end of `message`. */
export function classifyToolError(message: string): ErrorType {
  const ends = message.length > ERROR_END_LENGTH ? `${message.slice(0, 400)}\n${message.slice(-200)}` : message;
  return ERROR_PATTERNS.find(([, pattern]) => pattern.test(ends))?.[0] ?? "other";
}

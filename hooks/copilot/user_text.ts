import { isSlashCommand } from "../common/claude_protocol.ts";

/** Returns `prompt` unless it runs a command or a skill. A hook receives a skill already expanded. */
export function extractTypedText(prompt: string): string | undefined {
  return isSlashCommand(prompt) || /^The user explicitly invoked the "\/\S+" skill\./.test(prompt) ? undefined : prompt;
}

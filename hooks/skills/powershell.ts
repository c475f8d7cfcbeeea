import { quotePowerShellArg } from "../../core/util/text.ts";

/** Formats the paragraph that translates a skill's POSIX commands. `subcommand` is the one that reads YAML on stdin. */
export function formatPowerShellInstructions(program: string, subcommand: string): string {
  const call = `& ${quotePowerShellArg(program)}`;
  // Windows PowerShell pipes ASCII by default, and would replace every other character with "?".
  return `If your shell is PowerShell, run Debrief as \`${call}\`. Within single quotes, double each apostrophe instead of
writing \`'\\''\`. Submit YAML like this:

\`\`\`powershell
$OutputEncoding = [Text.Encoding]::UTF8
@'
YAML
'@ | ${call} ${subcommand}
\`\`\``;
}

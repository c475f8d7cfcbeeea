// The allowlist of names for a feedback file. Any other name is user-defined, and can identify the project.

/** The built-in tools of the agents and of Invar. */
export const PUBLIC_TOOLS: string[] = `Agent AskUserQuestion Bash BashOutput Edit EnterPlanMode EnterWorktree
  ExitPlanMode ExitWorktree Glob Grep KillShell LS LSP Monitor MultiEdit NotebookEdit NotebookRead PowerShell Read
  SendMessage Skill SlashCommand Task TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoWrite
  ToolSearch WebFetch WebSearch Write apply_patch bash close_agent codemode create edit exec exec_command find
  grep invar_guard invar_map invar_refs invar_sig local_shell ls patch read request_user_input send_input shell
  shell_command spawn_agent str_replace_editor update_plan view view_image wait web_search write write_stdin`.split(
  /\s+/,
);

/** Returns the allowlisted spelling of `name`, or only the tool's category if it is not allowlisted. */
export function toPublicToolName(name: string): string {
  const unprefixedName = name.replace(/^mcp__invar__/, "");
  if (PUBLIC_TOOLS.includes(unprefixedName)) return unprefixedName;
  const canonicalName = PUBLIC_TOOLS.find((tool) => tool.toLowerCase() === unprefixedName.trim().toLowerCase());
  return canonicalName ?? (/^mcp/i.test(name) ? "MCP tool" : "custom tool");
}

/** Returns the family and version in the model `name`, without a gateway's prefix or a fine-tuning suffix. */
export function toPublicModelName(name: string): string {
  return /\b(claude-(opus|sonnet|haiku)-\d(-\d(?!\d))?|(gpt|gemini)-\d(\.\d)?)/.exec(name)?.[0] ?? "another model";
}

/** Returns the `major.minor.patch` part of `version`, without build metadata. */
export function toPublicVersion(version: string): string {
  return /^\d{1,4}\.\d{1,4}\.\d{1,4}/.exec(version)?.[0] ?? "";
}

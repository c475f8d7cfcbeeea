// The model needs a `Skill(NAME)` permission to start a skill that runs commands without a prompt.
import type { PreviousInstall } from "../../core/projects/receipts.ts";
import type { Host } from "../../core/system/host.ts";
import { toArray } from "../../core/util/json.ts";
import type { JsonEditor, JsonPath } from "../../core/util/json_editor.ts";
import { isManagedHandler, listHandlers } from "../common/hook_config.ts";
import { listSkills } from "../skills/stubs.ts";

const ALLOW_PATH = ["permissions", "allow"];

export interface SkillPermission {
  rule: string;
  /** The index of `rule` in the allow list, or -1. */
  index: number;
  /** Whether `rule` is in the allow list because Debrief added it. */
  isManaged: boolean;
  /** Whether the skill that `rule` approves is the one that Debrief writes. */
  isSkillManaged: boolean;
}

/** Returns the state in `file` of the permission for the skill `name`. */
export function inspectPermission(
  host: Host,
  file: JsonEditor,
  { name, isSkillManaged }: { name: string; isSkillManaged: boolean },
  previous: PreviousInstall | undefined,
): SkillPermission {
  const rule = `Skill(${name})`;
  const index = toArray(file.get(ALLOW_PATH)).indexOf(rule);
  // Without a receipt, as for a teammate's shared install, only Debrief's hooks in `file` show that it added the rule.
  const wasAdded = previous
    ? listSkills(previous.skill).some((skill) => skill.name === name) && !previous.customEntries.includes(rule)
    : isSkillManaged && listHandlers(file.get(["hooks"])).some(({ handler }) => isManagedHandler(host, handler));
  return { rule, index, isManaged: index >= 0 && wasAdded, isSkillManaged };
}

/** Allows the managed skills if `isInstalling`, and removes every other rule that Debrief added. */
export function updatePermissions(
  file: JsonEditor,
  permissions: SkillPermission[],
  { isInstalling, remove }: { isInstalling: boolean; remove: (path: JsonPath) => void },
): void {
  for (const { rule, index, isSkillManaged } of permissions) {
    if (isInstalling && isSkillManaged && index < 0) file.append(ALLOW_PATH, rule);
  }
  // In descending order, so that a removal shifts no index that is still needed.
  for (const { index, isManaged, isSkillManaged } of permissions.toSorted((a, b) => b.index - a.index)) {
    if (isManaged && !(isInstalling && isSkillManaged)) remove([...ALLOW_PATH, index]);
  }
}

/** Returns the rules that an install does not add, and that `uninstall` must therefore keep. */
export function listCustomRules(permissions: SkillPermission[]): string[] {
  return permissions.filter(({ index, isManaged, isSkillManaged }) => !isSkillManaged || index >= 0 && !isManaged)
    .map(({ rule }) => rule);
}

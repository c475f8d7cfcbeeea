import { GROUPINGS } from "../../core/history/report.ts";
import { SORT_FIELDS } from "../../core/history/sorting.ts";
import { RULE_SCOPES } from "../../core/rules/inbox.ts";
import { SESSION_SORT_FIELDS } from "../../core/search/session_list.ts";
import { listSettableKeys } from "../../core/services/set_setting.ts";
import { AGENTS } from "../../hooks/registry.ts";
import { type Commands, UsageError } from "../command.ts";
import { COMMAND_GROUPS } from "../help.ts";
import { print } from "../io.ts";

/** A glob for the preceding arguments, each followed by a space, and the candidates for the next one. */
type Completion = [pattern: string, candidates: readonly string[]];

/** Lists the completions in order of precedence. A shell offers the flags only after a dash. */
function listCompletions(commands: Commands): Completion[] {
  const topLevelNames = Object.values(COMMAND_GROUPS).flatMap(Object.keys);
  const listFlags = (name: string): string[] => Object.keys(commands[name]?.flags ?? {}).map((flag) => `--${flag}`);
  const listFlagNames = (
    name: string,
  ): string[] => [...listFlags(name).map((flag) => flag.replace(/ .*/, "")), "--help"];
  const names = Object.keys(commands).filter((name) => topLevelNames.includes(name.replace(/ .*/, "")));
  const valueFlags = new Set(names.flatMap(listFlags).flatMap((flag) => /^\S+(?= )/.exec(flag) ?? []));
  return [
    [" ", [...topLevelNames, "--help", "--version"]],
    ["help ", topLevelNames],
    ["completions ", ["bash", "zsh", "fish"]],
    ["config set ", [...listSettableKeys(AGENTS), ...listFlagNames("config set")]],
    ["report *--by ", GROUPINGS],
    ["report *--sort ", SORT_FIELDS],
    ["sessions *--sort ", SESSION_SORT_FIELDS],
    ["* --agent ", AGENTS.map(({ name }) => name)],
    ["* --scope ", RULE_SCOPES],
    ...[...valueFlags].map((flag): Completion => [`* ${flag} `, []]),
    ...topLevelNames.flatMap((parent): Completion[] => {
      const subcommands = names.filter((name) => name.startsWith(`${parent} `)).map((name) => name.replace(/.* /, ""));
      return subcommands.length ? [[`${parent} `, [...subcommands, ...listFlagNames(parent)]]] : [];
    }),
    ...names.toSorted((a, b) => b.length - a.length).map((name): Completion => [`${name} *`, listFlagNames(name)]),
  ];
}

function formatBashScript(completions: Completion[]): string {
  const cases = completions.map(([pattern, candidates]) =>
    `    ${pattern.replace(/[^*]+/g, '"$&"')}) next="${candidates.join(" ")}" ;;`
  );
  return `_debrief() {
  local next= line= word="\${COMP_WORDS[COMP_CWORD]}" i
  for ((i = 1; i < COMP_CWORD; i++)); do line="$line\${COMP_WORDS[i]} "; done
  case "\${line:- }" in
${cases.join("\n")}
  esac
  [[ $word == -* ]] || next="\${next%%--*}"
  COMPREPLY=($(compgen -W "$next" -- "$word"))
}
complete -o default -F _debrief debrief`;
}

function formatFishScript(completions: Completion[]): string {
  const cases = completions.map(([pattern, candidates]) =>
    `    case '${pattern}'\n      set next ${candidates.join(" ")}`
  );
  return `function __debrief_complete
  set -l next
  set -l word (commandline -ct)
  set -l arguments (commandline -opc)[2..]
  switch "$arguments "
${cases.join("\n")}
  end
  string match -q -- '-*' "$word"; or set next (string match -v -- '-*' $next)
  if set -q next[1]
    printf '%s\\n' $next
  else
    __fish_complete_path "$word"
  end
end
complete -c debrief -f -a '(__debrief_complete)'`;
}

export const commands: Commands = {
  completions: {
    description:
      "Print completions for bash, zsh or fish\nIn your shell's startup file: `source <(debrief completions bash)`",
    operands: "SHELL",
    async run({ operands: [shell], loadAllCommands }) {
      const completions = listCompletions(await loadAllCommands());
      if (shell === "bash") print(formatBashScript(completions));
      else if (shell === "zsh") print(`autoload -U bashcompinit && bashcompinit\n${formatBashScript(completions)}`);
      else if (shell === "fish") print(formatFishScript(completions));
      else throw new UsageError(`Cannot select a shell: expected bash, zsh or fish; got "${shell}"`);
    },
  },
};

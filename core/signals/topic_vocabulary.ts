import { CHINESE } from "./languages/chinese.ts";
import { ENGLISH } from "./languages/english.ts";
import { GERMAN } from "./languages/german.ts";
import { JAPANESE } from "./languages/japanese.ts";
import { SPANISH } from "./languages/spanish.ts";

/** Frequent subjects of corrections: a label, then the words that indicate it. Inflected forms match by stem. */
export const KNOWN_TOPICS: Record<string, string> = {
  "lint": "lint linter eslint golangci biome ruff clippy pylint flake8 rubocop oxlint shellcheck",
  "formatting": "prettier gofmt rustfmt fmt formatter indentation indent whitespace semicolon",
  "type checking": "typecheck tsc mypy pyright",
  "CI": "ci",
  "package manager": "npm pnpm yarn bun pip uv poetry",
  "agent instructions": "claude.md agents.md",
  "spelling": "spelling british american",
  "duplication": "duplicate duplication redundant",
  "verbosity": "verbose shorten shorter concise",
  "complexity": "overengineered overkill overcomplicated complicated simplify simpler",
  "fallbacks": "fallback",
  "rebasing": "rebase",
  "layout": "align alignment padding margin spacing wider narrower centered layout",
};

/** Like `KNOWN_TOPICS`, but their words also occur incidentally in corrections about something else. */
export const AMBIGUOUS_TOPICS: Record<string, string> = {
  "tests": "test e2e pytest jest vitest playwright assertion prueba 测试 測試 テスト",
  "commits": "commit amend 提交 コミット",
  "pushing": "push",
  "branches": "branch rama 分支 ブランチ",
  "pull requests": "pr",
  "comments": "comment docstring comentario kommentar kommentare 注释 註解 コメント",
  "logging": "log logger 日志 ログ",
  "naming": "rename naming terminology jargon",
  "documentation": "doc documentation readme 文档 文檔 ドキュメント",
};

/** The known topics that are checks which an agent can run itself before it reports success. */
export const CHECK_TOPICS: string[] = ["lint", "formatting", "type checking", "CI", "failing tests"];

/** Topics that a phrase indicates. They describe the agent's behavior, whatever the subject of the work is. */
export const PHRASE_TOPICS: Record<string, RegExp> = {
  "fixes that did not work":
    /\bstill (?:\w+ )?(?:fail|broken|not\b|no\b|wrong|see|seeing|get|got|show|happen|does ?n|is ?n|the same)|\b(?:did|does) ?n[o'’]?t (?:work|help|fix)|\bnot (?:working|fixed)|\bsame (?:error|issue|problem)/i,
  "unwanted changes":
    /\b(?:did ?n[o'’]?t|never) (?:ask|say|tell)|\b(?:revert|undo|roll back) (?:that|this|it|the|those|your)\b|\bwhy did you (?:change|remove|delete|add)|\b(?:put|change|bring) (?:it|that|them) back/i,
  "the issue tracker":
    /\blinear (?:issue|ticket|comment)|\bjira\b|\b(?:log|file|open|create) an? (?:\w+ )?(?:issue|ticket)/i,
  "which branch to work on":
    /\b(?:wrong|own|separate) branch\b|\b(?:cut|create|open up|make) an? (?:\w+ )?branch|\bbase\w* off\b|\b(?:commit|push)\w* (?:\w+ )?(?:to|on) (?:main|master)\b/i,
};

/** Words that name no topic, in addition to those of the cues. */
const COMMON_WORDS =
  `about above accordingly across actual add after against ago ahead allow almost along alright although
among anything anyway anywhere apply approach around ask available away based basically because become been before begin
behind being below best between big bit both bug call came case cause certain change check clear code codebase come complete
completely consider contain continue could couple create current currently day decide default definitely delete detail
different directly do does done down dude during each earlier easy either else end entire entirely especially etc every
everything exact example exist explain fact far feel few figure file fine finish first fix follow found full fully further
general generally gets give given goes gone guess had handle happen has he help her here high him his hit however idea image
include info inside into investigate item its itself keep kind kinda know last later latest least leave less let level
line list literally little longer look lot low made main make making many matter maybe might mind mine moment most move
multiple must my myself name near need new next nice none normal note nothing notice obviously off often old once one ones
option other otherwise our ours out over own part per perhaps place please point possible possibly previous previously
probably problem proper properly provide put question quick quite ran rather read ready real reason regarding related
remove rest result return running said same say second see seem seen send sense set several shall she should show side
similar simple simply since single small some somehow someone something sometimes somewhere soon sort specific specifically
start state stay step still stuff such suggest sure take talk tell than their them then there these they thing think third
this those three through thus time today together told too took top total totally toward try trying turn two under
understand until up update upon us use used user using usually valid value various verify very via want was way we well
went were what whatever when where whether which while who whole whose will wish with within without won word work would
write written wrote yes yet you your yours wonder git ill id weve theyre shouldve
al como con cuando del el ella en es esa ese esta este esto hay la las le lo los más mi para por que se sin su sus un una uno usa
als am an auch auf aus bei das dass dem den der des die dies diese ein eine einen er es für im ist kann mit noch nur oder
sie sind von wie wir zu zum zur
这个 這個 那个 那個 我们 我們 现在 現在 就是 可以 没有 沒有 问题 問題 一下 这样 這樣 然后 然後 因为 因為 所以 还是 還是 不是 不要 时候 時候 目前
什么 什麼 但是 可是 应该 應該 使用 感觉 感覺 有点 有點 ください です ます して ない この その これ それ 使って`;

const CUE_WORDS = [...ENGLISH, ...SPANISH, ...GERMAN, ...CHINESE, ...JAPANESE]
  .filter(([category]) => category !== "ignore").map(([, phrases]) => phrases).join(" ");

export const STOP_WORDS: string[] = `${COMMON_WORDS} ${CUE_WORDS}`.split(/[\s|^$]+/);

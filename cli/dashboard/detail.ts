// Reduces the data of `show` to the text that the dashboard displays, which is a fraction of its size.
import type { SessionDetail } from "../../core/search/session_detail.ts";
import { formatCount, formatInteger, truncateText } from "../../core/util/text.ts";
import { formatDuration } from "../../core/util/time.ts";
import { formatCost } from "../view/numbers.ts";
import {
  buildCostPartTables,
  buildSessionNotes,
  buildTokenTypeCells,
  buildTurnLists,
  describeRebuilds,
  describeTurnCounts,
} from "../view/session_cells.ts";

const MAX_PROMPT_LENGTH = 400;

export interface FormattedTurn {
  number: number;
  at: number;
  prompt: string;
  /** The known cost in US dollars. */
  cost: number;
  costText: string;
  isCorrection?: true;
  summary: string;
  lists: [label: string, items: string[]][];
}

export interface FormattedDetail {
  stats: [name: string, value: string, detail?: string][];
  /** The cost by token type, model and subagent. Each table starts with its header row. */
  tables: string[][][];
  rebuilds: ReturnType<typeof describeRebuilds>;
  turns: FormattedTurn[];
  notes: string[];
  resumeCommand: string | null;
}

export function formatDetail(detail: SessionDetail): FormattedDetail {
  const { prompts, corrections, tool_calls, tool_failures, lines_added, lines_removed } = detail;
  return {
    stats: [
      ["Cost", formatCost(detail), "at list prices"],
      ["Duration", formatDuration(detail.wall_ms), "with pauses"],
      ["Prompts", formatInteger(prompts), formatCount(corrections, "correction")],
      ["Tool calls", formatInteger(tool_calls), `${formatInteger(tool_failures)} failed`],
      ["Lines added", formatInteger(lines_added), `${formatInteger(lines_removed)} removed`],
    ],
    tables: [buildTokenTypeCells(detail), ...buildCostPartTables(detail)],
    rebuilds: describeRebuilds(detail),
    turns: detail.turns.map((turn) => ({
      number: turn.number,
      at: Date.parse(turn.at),
      prompt: truncateText(turn.prompt?.trim() ?? "", MAX_PROMPT_LENGTH),
      cost: turn.known_cost_usd,
      costText: formatCost(turn),
      isCorrection: turn.corrections > 0 || undefined,
      summary: describeTurnCounts(turn, detail).filter(Boolean).join(" · "),
      lists: buildTurnLists(turn),
    })),
    notes: [...buildSessionNotes(detail), ...detail.errors.map((error) => `Cannot use ${error}`)],
    resumeCommand: detail.resume_command,
  };
}

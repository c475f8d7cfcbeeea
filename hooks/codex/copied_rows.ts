// Two kinds of rollout contain rows that count in another session. A legacy fork, migrated or not, begins with its
// parent's rows, timestamped when they were copied. A session imported from another agent has turns with marked ids.
import { toCount } from "../../core/util/json.ts";
import { MINUTE_MS } from "../../core/util/time.ts";
import type { RowContext } from "./row_schema.ts";

/** Where turn ids do not decide, a pause of this length ends a fork's copied rows. */
const MAX_COPY_GAP_MS = 1000;
const IMPORTED_TURN_PREFIX = "external-import-turn-";

/** Returns the creation time in a version 7 UUID, or NaN. */
function parseUuidTime(id: string): number {
  return /^[0-9a-f]{8}-[0-9a-f]{4}-7/.test(id) ? parseInt(id.slice(0, 8) + id.slice(9, 13), 16) : NaN;
}

/** Call it for the rollout's own `session_meta` row. */
export function initializeCopyState({ payload, at, state }: RowContext): void {
  if (!payload.forked_from_id || payload.history_base) return;
  state.lastCopyAt = at;
  const forkedAt = parseUuidTime(payload.id);
  if (Math.abs(at - forkedAt) < MINUTE_MS) state.forkedAt = forkedAt;
}

/** Call it for every other row, before `isCopiedRow`. */
export function updateCopyState({ payload, at, state }: RowContext): void {
  const { turn_id: turnId } = payload;
  if (turnId) state.isImportedTurn = turnId.startsWith(IMPORTED_TURN_PREFIX);
  if (!state.lastCopyAt) return;
  const turnDelay = parseUuidTime(turnId) - Number(state.forkedAt);
  if (turnId) state.isParentTurn = turnDelay < 0;
  // The migration numbers its items. Any other id is from a native paginated fork, which copies no prompts.
  const isNativePrompt = state.paginated && payload.item.type === "UserMessage" && !/^item-\d+$/.test(payload.item.id);
  const hasEnded = turnDelay > 0 || isNativePrompt || at - toCount(state.lastCopyAt) >= MAX_COPY_GAP_MS;
  state.lastCopyAt = hasEnded && !state.isParentTurn ? 0 : at;
}

export function isCopiedRow({ lastCopyAt, isImportedTurn }: RowContext["state"]): boolean {
  return Boolean(lastCopyAt || isImportedTurn);
}

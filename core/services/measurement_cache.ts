// Caches what each session contributes to the measurements of rules, so that `rules` reads only the changed transcripts.
// The file has counts and hashes, and no text.
import * as v from "valibot";
import type { AppContext } from "../agent/registry.ts";
import type { SessionSource } from "../search/session_source.ts";
import { readDocument, serializeDocument } from "../store/document.ts";
import { getStorePath } from "../store/layout.ts";
import { logFailure, tryOrLog } from "../store/log.ts";
import { catchError, writePrivateFile } from "../system/fs.ts";
import { hashText } from "../util/hash.ts";
import { isObject } from "../util/json.ts";
import { CLASSIFIER_VERSION, VERSION } from "../version.ts";

/** A session keeps the results for this many sets of rules, such as those of `rules` and of `rules show`. */
const MAX_RESULT_COUNT = 6;

/** A result starts with the index of a rule among those that were measured. */
type Rows = [ruleIndex: number, ...values: (number | string)[]][];
type Results = Record<string, [inputHash: number, rows: Rows][]>;

const CACHE_FORMAT = { schema: v.object({ results: v.custom<Results>(isObject) }) };

/**
 * Returns the rows of `measure` for each of `sources`, which it calls only if the session or its `getInputs` have
 * changed. A session for which `measure` throws is logged, and has no rows.
 */
export function measureSessions<R extends Rows>(
  app: AppContext,
  sources: SessionSource[],
  { getInputs, measure }: { getInputs(source: SessionSource): unknown; measure(source: SessionSource): R },
): { source: SessionSource; rows: R | [] }[] {
  const path = getStorePath(app, "measurements");
  const { results = {} } = catchError(() => readDocument(path, CACHE_FORMAT)) ?? {};
  let hasChanged = false;
  const measured = sources.map((source, index) => {
    const { summary: { key, firstFactAt, factCount }, agent, stamps } = source;
    const versions = [VERSION, CLASSIFIER_VERSION, agent.transcripts.parserRevision];
    const inputHash = hashText(JSON.stringify([versions, stamps, firstFactAt, factCount, getInputs(source)]));
    const stored = Array.isArray(results[key]) ? results[key] : [];
    const [, storedRows] = stored.find((result) => result?.[0] === inputHash) ?? [];
    if (storedRows) return { source, rows: storedRows as R };
    app.reportProgress?.(index / sources.length);
    const rows = catchError(() => measure(source), (error) => logFailure(app, error));
    if (rows) results[key] = [[inputHash, rows], ...stored.slice(0, MAX_RESULT_COUNT - 1)];
    hasChanged ||= Boolean(rows);
    return { source, rows: rows ?? [] as [] };
  });
  app.reportProgress?.(1);
  if (hasChanged) tryOrLog(app, () => writePrivateFile(path, serializeDocument(CACHE_FORMAT, { results })));
  return measured;
}

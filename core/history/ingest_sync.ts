// Importing this module loads the shell parser, which `ingestTranscriptsAsync` loads only on demand.
import type { AppContext } from "../agent/registry.ts";
import { getCommandNames } from "./command_names.ts";
import { planIngestion } from "./ingest.ts";
import type { TranscriptRef } from "./sources.ts";

/** Reads the new rows of `sources` into their sessions' ledgers, for a synchronous caller. */
export function ingestTranscriptsSync(app: AppContext, sources: TranscriptRef[]): void {
  for (const ingestSession of planIngestion(app, sources).tasks) ingestSession(getCommandNames);
}

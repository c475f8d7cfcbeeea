// Completes the ledgers that were written with `defersCommands`, by reading their transcripts a second time.
import { type AppContext, getAgent } from "../agent/registry.ts";
import { createCursor } from "../agent/transcript_source.ts";
import { getLockName, withLock } from "../store/lock.ts";
import { getCommandNames } from "./command_names.ts";
import { collectError } from "./errors.ts";
import {
  type CommandNames,
  getLedgerPath,
  type Ledger,
  readLedger,
  saveLedger,
  type ToolCallFact,
  UNNAMED_COMMANDS,
} from "./ledger.ts";
import { getFactId } from "./ledger_writer.ts";

/** The names of each unnamed call by its fact id. A call whose transcript was deleted keeps `UNNAMED_COMMANDS`. */
type NamesById = Map<number, CommandNames | []>;

function listUnnamedCalls({ facts }: Ledger): ToolCallFact[] {
  return facts.filter((fact) => fact[0] === "call").filter(([, , , , , decisive]) => decisive === "");
}

function readCommandNames(app: AppContext, ledger: Ledger): NamesById {
  const namesById: NamesById = new Map(listUnnamedCalls(ledger).map(([, id]) => [id, UNNAMED_COMMANDS]));
  const pendingIds = new Set(namesById.keys());
  const { transcripts } = getAgent(app, ledger.agent);
  for (const path of Object.keys(ledger.cursors).filter((path) => transcripts.getTranscriptInfo(path))) {
    transcripts.readEntries(path, createCursor(), (entry) => {
      if (entry.kind !== "call") return;
      const id = getFactId(entry);
      if (!pendingIds.has(id)) return;
      const { command } = entry.readInput();
      namesById.set(id, command ? getCommandNames(command) : []);
      // A later row of the same call may have its command.
      if (command) pendingIds.delete(id);
      return !pendingIds.size;
    });
  }
  return namesById;
}

function saveCommandNames(app: AppContext, key: string, namesById: NamesById): void {
  const ledger = readLedger(app, key);
  if (!ledger?.hasDeferredCommands) return;
  delete ledger.hasDeferredCommands;
  for (const call of listUnnamedCalls(ledger)) {
    const names = namesById.get(call[1]);
    // Another process deferred this call after the transcripts were read.
    if (!names) ledger.hasDeferredCommands = true;
    else call.splice(-1, 1, ...names);
  }
  saveLedger(app, ledger);
}

/** Names the deferred commands of the ledgers with `keys`, and returns whether there were any. */
export function nameDeferredCommands(app: AppContext, keys: string[], errors: string[]): boolean {
  const namesByKey = new Map<string, NamesById>();
  for (const [index, key] of keys.entries()) {
    collectError(errors, getLedgerPath(app, key), () => {
      const ledger = readLedger(app, key);
      if (ledger?.hasDeferredCommands) namesByKey.set(key, readCommandNames(app, ledger));
    });
    app.reportProgress?.((index + 1) / keys.length);
  }
  // A saved ledger outdates its summary and slows every concurrent report, so all are saved at the end.
  for (const [key, namesById] of namesByKey) {
    collectError(
      errors,
      app.storeDir,
      () => withLock(app, getLockName("ledger", key), () => saveCommandNames(app, key, namesById)),
    );
  }
  return namesByKey.size > 0;
}

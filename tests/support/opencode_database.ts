// Writes databases in the shape of OpenCode 1.19.6, with only the columns that Debrief reads.
import { dirname } from "@std/path";
import { DatabaseSync } from "node:sqlite";

const SCHEMA = `PRAGMA journal_mode = WAL;
CREATE TABLE session (id text PRIMARY KEY, parent_id text, directory text, title text, version text, permission text,
  time_created integer, time_updated integer);
CREATE TABLE message (id text PRIMARY KEY, session_id text, time_created integer, time_updated integer, data text);
CREATE TABLE part (id text PRIMARY KEY, message_id text, session_id text, data text);
CREATE INDEX session_parent_idx ON session (parent_id);
CREATE INDEX message_session_time_created_id_idx ON message (session_id, time_created, id);
CREATE INDEX part_message_id_id_idx ON part (message_id, id);`;

/** Creates a database at `path` whose sessions ran in `directory`. Each turn uses 100 input and 12 output tokens. */
export function createOpencodeDatabase(path: string, directory: string) {
  Deno.mkdirSync(dirname(path), { recursive: true });
  const database = new DatabaseSync(path);
  database.exec(SCHEMA);
  const insertSession = database.prepare("INSERT INTO session VALUES (?, ?, ?, ?, '1.19.6', NULL, ?, ?)");
  const insertMessage = database.prepare("INSERT INTO message VALUES (?, ?, ?, ?, ?)");
  const insertPart = database.prepare("INSERT INTO part VALUES (?, ?, ?, ?)");
  let rowCount = 0;
  const createId = (prefix: string) => `${prefix}_${String(++rowCount).padStart(26, "0")}`;

  function addMessage(sessionId: string, at: number, info: object, parts: object[]) {
    const id = createId("msg");
    insertMessage.run(id, sessionId, at, at, JSON.stringify({ ...info, time: { created: at, completed: at } }));
    for (const part of parts) insertPart.run(createId("prt"), id, sessionId, JSON.stringify(part));
  }

  return {
    exec: (sql: string) => database.exec(sql),
    addSession(at: number, { parentId = null as string | null, title = "A title" } = {}) {
      const id = createId("ses");
      insertSession.run(id, parentId, directory, title, at, at);
      return id;
    },
    addTurn(sessionId: string, at: number, text: string, output = "done") {
      addMessage(sessionId, at, { role: "user" }, [{ type: "text", text }]);
      const tokens = { input: 100, output: 10, reasoning: 2, cache: { read: 0, write: 0 } };
      const state = { status: "completed", input: { command: "npm test" }, output, metadata: { output, exit: 0 } };
      addMessage(sessionId, at + 1, { role: "assistant", modelID: "scripted", cost: 0.25, tokens }, [
        { type: "step-start" },
        { type: "tool", tool: "bash", callID: "call_1", state },
        { type: "step-finish", tokens, cost: 0.25 },
      ]);
    },
    [Symbol.dispose]: () => database.close(),
  };
}

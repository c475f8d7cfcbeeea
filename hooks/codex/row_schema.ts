import { type JsonObject, toText } from "../../core/util/json.ts";
import type { EmitEntry } from "../../core/transcripts/jsonl_reader.ts";
import type { ObjectView } from "../../core/transcripts/row_view.ts";
import { CONTENT_SCHEMA } from "../common/message_content.ts";

const USAGE_SCHEMA = {
  input_tokens: "count",
  output_tokens: "count",
  cached_input_tokens: "count",
  cache_write_input_tokens: "count",
} as const;

/** The fields of a finished tool call: a completed item, or an end event of an early version. */
const CALL_END_SCHEMA = {
  server: "symbol",
  tool: "symbol",
  command: "value",
  path: "value",
  status: "symbol",
  success: "value",
  exit_code: "value",
  aggregated_output: "text",
  stderr: "text",
  error: { message: "text" },
  cwd: "symbol",
  parsed_cmd: [{ type: "symbol", path: "string" }],
  changes: { "*": { type: "symbol", content: "text", unified_diff: "text", move_path: "string" } },
} as const;

export const ROW_SCHEMA = {
  type: "symbol",
  timestamp: "time",
  metadata: { inherited_user_message: "value" },
  payload: {
    ...CALL_END_SCHEMA,
    type: "symbol",
    // session_meta
    id: "string",
    session_id: "string",
    parent_thread_id: "string",
    forked_from_id: "string",
    history_base: "value",
    source: "value",
    thread_source: "string",
    history_mode: "string",
    agent_role: "string",
    agent_nickname: "string",
    originator: "string",
    cli_version: "string",
    git: { branch: "string", repository_url: "string" },
    // turn_context and token_usage_record
    model: "symbol",
    response_id: "string",
    usage: USAGE_SCHEMA,
    // response_item
    role: "symbol",
    content: CONTENT_SCHEMA,
    call_id: "string",
    name: "symbol",
    namespace: "symbol",
    arguments: "text",
    input: "text",
    action: { command: "value" },
    output: CONTENT_SCHEMA,
    // event_msg
    turn_id: "string",
    reason: "string",
    thread_name: "string",
    thread_settings: { service_tier: "string" },
    message: "text",
    info: {
      model_context_window: "count",
      total_token_usage: { total_tokens: "count" },
      last_token_usage: USAGE_SCHEMA,
    },
    item: { ...CALL_END_SCHEMA, type: "symbol", id: "string", content: CONTENT_SCHEMA },
    invocation: { server: "symbol", tool: "symbol" },
    result: { Ok: { isError: "value" }, Err: "text" },
  },
} as const;

export type Row = ObjectView<typeof ROW_SCHEMA>;
export type Usage = ObjectView<typeof USAGE_SCHEMA>;
export type CallEnd = ObjectView<typeof CALL_END_SCHEMA>;

export interface RowContext {
  payload: Row["payload"];
  at: number;
  state: JsonObject;
  emit: EmitEntry;
}

/** Rows have no id of their own. `index` distinguishes rows of one kind in the same millisecond. */
export function createRowId({ at, state }: RowContext, index = 0): string {
  return `${toText(state.thread)} ${at} ${index}`;
}

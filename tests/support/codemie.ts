// A fake of CodeMie's two endpoints. It validates every field and rejects undocumented ones, except `record_id`.
import { assert, assertEquals, assertMatch } from "@std/assert";
import * as v from "valibot";
import type { Body, ReceivedRequest } from "./sync_server.ts";

const CountSchema = v.pipe(v.number(), v.integer(), v.minValue(0));
const NameSchema = v.pipe(v.string(), v.nonEmpty());
const createFields = <const K extends string, S>(schema: S, ...keys: K[]) =>
  Object.fromEntries(keys.map((key) => [key, schema])) as Record<K, S>;

const COMMON_FIELDS = {
  ...createFields(
    NameSchema,
    "agent",
    "agent_version",
    "codemie_client",
    "session_id",
    "branch",
    "llm_model",
    "record_id",
  ),
  repository: v.pipe(v.string(), v.regex(/^[^/]+(\/[^/]+)?$/)),
  project: v.optional(NameSchema),
  session_duration_ms: CountSchema,
  had_errors: v.boolean(),
  schema_version: v.literal(2),
  count: v.literal(1),
};

const MetricSchema = v.variant("name", [
  v.strictObject({
    name: v.literal("codemie_cli_session_total"),
    attributes: v.strictObject({
      ...COMMON_FIELDS,
      status: v.picklist(["started", "completed", "failed", "interrupted"]),
      reason: NameSchema,
      active_duration_ms: CountSchema,
    }),
  }),
  v.strictObject({
    name: v.literal("codemie_cli_tool_usage_total"),
    attributes: v.pipe(
      v.strictObject({
        ...COMMON_FIELDS,
        ...createFields(
          CountSchema,
          "total_user_prompts",
          "total_tool_calls",
          "successful_tool_calls",
          "failed_tool_calls",
        ),
        ...createFields(
          CountSchema,
          "files_created",
          "files_modified",
          "files_deleted",
          "total_lines_added",
          "total_lines_removed",
        ),
        tool_names: v.array(NameSchema),
      }),
      v.check((usage) => usage.tool_names.length === usage.total_tool_calls, "expected a name for each call"),
    ),
  }),
]);

const ENTRY_FIELDS = { message: v.string(), history_index: CountSchema, date: v.pipe(v.string(), v.isoTimestamp()) };
const HistorySchema = v.strictObject({
  ...createFields(NameSchema, "assistant_id", "folder"),
  history: v.array(v.variant("role", [
    v.strictObject({
      role: v.literal("User"),
      ...ENTRY_FIELDS,
      message_raw: v.optional(v.string()),
      file_names: v.optional(v.array(NameSchema)),
    }),
    v.strictObject({
      role: v.literal("Assistant"),
      ...ENTRY_FIELDS,
      ...createFields(
        CountSchema,
        "input_tokens",
        "output_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
      ),
      response_time: v.pipe(v.number(), v.minValue(0)),
      thoughts: v.array(
        v.strictObject({
          ...createFields(NameSchema, "id", "author_name"),
          ...createFields(v.string(), "input_text", "message"),
          error: v.boolean(),
        }),
      ),
    }),
  ])),
});

export function createCodemieBackend() {
  const metrics: Body[] = [];
  const conversations = new Map<string, Map<string, Body>>();
  const listUniqueMetrics = () => [...new Map(metrics.map((metric) => [metric.record_id, metric])).values()];
  return {
    name: "codemie" as const,
    /** The attributes of each received metric, including duplicates. */
    metrics,
    /** Returns `metrics`, deduplicated by `record_id`. */
    once: listUniqueMetrics,
    entries: (id: string): Body[] => [...conversations.get(id)?.values() ?? []],

    /** Returns the sums of the deduplicated metrics, in the format of `report --json`. */
    totals() {
      const sumField = (items: Body[], field: string) => items.reduce((sum, item) => sum + (item[field] ?? 0), 0);
      const [unique, entries] = [
        listUniqueMetrics(),
        [...conversations.values()].flatMap((entries) => [...entries.values()]),
      ];
      return {
        sessions: unique.filter(({ status }) => status === "started").length,
        prompts: sumField(unique, "total_user_prompts"),
        tool_calls: sumField(unique, "total_tool_calls"),
        tool_failures: sumField(unique, "failed_tool_calls"),
        lines_added: sumField(unique, "total_lines_added"),
        lines_removed: sumField(unique, "total_lines_removed"),
        tokens: {
          input: sumField(entries, "input_tokens"),
          output: sumField(entries, "output_tokens"),
          cache_read: sumField(entries, "cache_read_input_tokens"),
          cache_write: sumField(entries, "cache_creation_input_tokens"),
        },
      };
    },

    handleRequest({ method, path, headers, body }: ReceivedRequest) {
      assertEquals(headers.get("content-type"), "application/json");
      assertMatch(headers.get("x-codemie-client") ?? "", /^(debrief|codemie-[a-z]+)$/);
      assertMatch(headers.get("x-codemie-cli") ?? "", /^debrief\/\d+\.\d+\.\d+/);
      assert(
        headers.get("cookie") ?? headers.get("user-id"),
        "Cannot authenticate: expected a cookie or user-id header",
      );
      const id = /^\/v1\/conversations\/([^/]+)\/history$/.exec(path)?.[1];
      if (id) {
        assertEquals(method, "PUT");
        const entries = conversations.get(id) ?? new Map();
        const previousCount = entries.size;
        for (const entry of v.parse(HistorySchema, body).history) {
          entries.set(`${entry.history_index} ${entry.role}`, entry);
        }
        conversations.set(id, entries);
        const total_messages = entries.size;
        return {
          conversation_id: id,
          new_messages: total_messages - previousCount,
          total_messages,
          created: !previousCount,
        };
      }
      assertEquals([method, path], ["POST", "/v1/metrics"]);
      if (body.name !== "debrief_connection_test") {
        const { attributes } = v.parse(MetricSchema, body);
        for (const name of ["repository", "branch"] as const) {
          assertEquals(decodeURI(headers.get(`x-codemie-${name}`) ?? ""), attributes[name]);
        }
        assertEquals(headers.get("x-codemie-client"), attributes.codemie_client);
        assertEquals(headers.get("x-codemie-project") ?? undefined, attributes.project);
        metrics.push(attributes);
      }
      return { success: true, message: "Sent" };
    },
  };
}

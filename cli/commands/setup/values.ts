// Parsers shared by the flags and the prompts of `setup`.
import type * as v from "valibot";
import { HeadersSchema, type SyncConfig } from "../../../core/sync/config.ts";
import { parseWithSchema } from "../../../core/util/schema.ts";
import { getErrorMessage } from "../../../core/util/text.ts";
import { UsageError } from "../../command.ts";

export type Endpoint = Pick<SyncConfig, "destination" | "url">;

export function parseFlagValue<T>(schema: v.GenericSchema<unknown, T>, value: unknown, flag: string): T {
  try {
    return parseWithSchema(schema, value, flag);
  } catch (error) {
    throw new UsageError(getErrorMessage(error), { cause: error });
  }
}

/** Accepts `cookie` with or without the header name, because browser developer tools copy both forms. */
export const formatCookieHeader = (cookie: string): string => `Cookie: ${cookie.replace(/^cookie:/i, "")}`;

export function parseHeaders(lines: string[]): Record<string, string> {
  const pairs = lines.filter((line) => line.trim()).map((line) =>
    /^\s*([^:]*?)\s*:(.*)$/s.exec(line)?.slice(1) ?? ["", ""]
  );
  return parseFlagValue(HeadersSchema, Object.fromEntries(pairs), "the credentials");
}

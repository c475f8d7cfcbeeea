import { isObject, type JsonObject, toObject } from "../util/json.ts";
import { getErrorMessage, sanitizeLine } from "../util/text.ts";
import { DAY_MS } from "../util/time.ts";
import { VERSION } from "../version.ts";
import type { SyncConfig } from "./config.ts";
import type { SyncRequest } from "./destination.ts";
import { DESTINATIONS } from "./destinations/registry.ts";

const DEFAULT_TIMEOUT_SECONDS = 15;
const MAX_RESPONSE_LENGTH = 1 << 20;

/** The outcome of a request. */
export interface SendResult {
  /** `refused`: invalid content. `unauthorized`: invalid credentials. `failed`: a retry may succeed. */
  kind: "accepted" | "refused" | "unauthorized" | "failed";
  /** The reason, with credentials masked. */
  message: string;
  /** Whether a single record may be the cause, so that splitting the batch can isolate it. */
  isDivisible?: boolean;
  /** The delay from the `Retry-After` header. */
  retryAfterMs?: number;
}

/** Returns the headers of `request`, excluding credentials. */
export function buildHeaders(request: SyncRequest): Record<string, string> {
  return { "content-type": "application/json", "user-agent": `debrief/${VERSION}`, ...request.headers };
}

/** Sends `request` with a timeout and without following redirects. Never throws. */
export async function sendRequest(config: SyncConfig, request: SyncRequest, now: () => number): Promise<SendResult> {
  const timeoutSeconds = config.timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS;
  const signal = AbortSignal.timeout(Math.round(timeoutSeconds * 1000));
  let result: SendResult;
  try {
    const response = await fetch(config.url + request.path, {
      method: request.method,
      headers: { ...config.headers, ...buildHeaders(request) },
      body: JSON.stringify(request.body),
      redirect: "manual",
      signal,
    });
    result = classifyResponse(config, request, response.status, await readResponseBody(response));
    result.retryAfterMs = parseRetryAfter(response.headers.get("retry-after"), now());
  } catch (error) {
    const cause = getErrorMessage(toObject(error).cause ?? error).replace(/^error sending request.*?\): /, "");
    result = { kind: "failed", message: signal.aborted ? `timed out after ${timeoutSeconds}s` : cause };
  }
  return { ...result, message: sanitizeLine(maskCredentials(result.message, config.headers)).slice(0, 200) };
}

/** Parses the body as a JSON object; an empty non-HTML body counts as `{}`. Throws if the body is truncated. */
async function readResponseBody(response: Response): Promise<JsonObject | undefined> {
  let text = "";
  for await (const part of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    if ((text += part).length > MAX_RESPONSE_LENGTH) return undefined;
  }
  try {
    const reply: unknown = JSON.parse(text || (response.headers.get("content-type")?.includes("html") ? "" : "{}"));
    return isObject(reply) ? reply : undefined;
  } catch {
    return undefined;
  }
}

function classifyResponse(config: SyncConfig, { method }: SyncRequest, status: number, reply?: JsonObject): SendResult {
  if (status < 300) {
    const receipt = reply !== undefined && DESTINATIONS[config.destination].parseReceipt(reply);
    if (typeof receipt === "string") return { kind: "refused", message: receipt };
    return receipt
      ? { kind: "accepted", message: "" }
      : { kind: "failed", message: `HTTP ${status} with an unexpected body, possibly a login page` };
  }
  if (status < 400) return { kind: "failed", message: `HTTP ${status}: a redirect, possibly to a login page` };
  const serverMessage = reply?.message ?? toObject(reply?.error).message;
  const message = `HTTP ${status}${typeof serverMessage === "string" ? `: ${serverMessage}` : ""}`;
  // Credentials that can post metrics may lack permission to write a conversation.
  if (status === 401 || status === 403 && method === "POST") return { kind: "unauthorized", message };
  if ([400, 403, 409, 413, 422].includes(status)) return { kind: "refused", message, isDivisible: true };
  return { kind: "failed", message, isDivisible: status === 500 };
}

/** Converts a `Retry-After` header (seconds or a date) to milliseconds, capped at one day. */
export function parseRetryAfter(header: string | null, now: number): number {
  const text = header?.trim() ?? "";
  const retryAfterMs = /^\d+(\.\d+)?$/.test(text) ? Number(text) * 1000 : Date.parse(text) - now;
  return retryAfterMs > 0 ? Math.min(retryAfterMs, DAY_MS) : 0;
}

/** Masks the values of `headers` in `text`. A server may echo a whole value, or only a token or cookie in it. */
function maskCredentials(text: string, headers: Record<string, string>): string {
  const secrets = Object.values(headers).flatMap((value) => [value, ...value.match(/[^\s;,="]{6,}/g) ?? []]);
  return secrets.sort((a, b) => b.length - a.length).reduce((text, part) => text.replaceAll(part, "[hidden]"), text);
}

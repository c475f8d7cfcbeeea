// A sync server on loopback that records every request and supports fault injection.
import { sleep } from "./sandbox.ts";

// deno-lint-ignore no-explicit-any
export type Body = any;

export interface ReceivedRequest {
  method: string;
  path: string;
  headers: Headers;
  body: Body;
}

/** The server's storage. `acceptRequest` stores a request and returns the response body, or throws if it is malformed. */
export interface Backend {
  name: "otlp" | "codemie";
  handleRequest(request: ReceivedRequest): object;
}

/** Replaces the server's response. Calling `acceptRequest` still passes the request to the backend. */
export type Fault = (acceptRequest: () => Response, stopped: Promise<unknown>) => Response | Promise<Response>;

export const createStatusFault = (status: number, headers = {}, message = "No"): Fault => () =>
  Response.json({ code: status, message, details: "", help: "" }, { status, headers });

export const createDelayFault = (ms: number): Fault => (acceptRequest) => sleep(ms).then(acceptRequest);

const createPartialResponse = (onPull: (stream: ReadableStreamDefaultController) => unknown): Response =>
  new Response(
    new ReadableStream({
      start: (stream) => stream.enqueue(new TextEncoder().encode('{"succ')),
      pull: (stream) => void onPull(stream),
    }),
    { headers: { "content-type": "application/json", "content-length": "16" } },
  );

/** Faults that require a retry. In the last three, the backend stores the record without acknowledging it. */
export const FAULTS = {
  "429": createStatusFault(429, { "retry-after": "0" }),
  "500": createStatusFault(500),
  "503": createStatusFault(503),
  "a login page": () => new Response("<html>Sign in</html>", { headers: { "content-type": "text/html" } }),
  "half a reply": (acceptRequest) => (acceptRequest(), createPartialResponse((stream) => stream.close())),
  "a reply that stalls": (acceptRequest) => (acceptRequest(), createPartialResponse(() => {})),
  "no reply": (acceptRequest, stopped) => (acceptRequest(), stopped.then(() => new Response(null, { status: 504 }))),
} satisfies Record<string, Fault>;

export type SyncServer<B extends Backend = Backend> = ReturnType<typeof startSyncServer<B>>;

export function startSyncServer<B extends Backend>(backend: B, tls?: Deno.TlsCertifiedKeyPem) {
  const stopController = new AbortController();
  const stopped = new Promise((resolve) => stopController.signal.addEventListener("abort", resolve));
  const startListener = (port: number): Deno.HttpServer<Deno.NetAddr> =>
    Deno.serve({ hostname: "127.0.0.1", port, ...tls, onListen() {} }, async (httpRequest) => {
      const { method, headers } = httpRequest;
      // A killed sender may leave a truncated request.
      const body = await httpRequest.json().catch(() => undefined);
      if (!body) return new Response(null, { status: 408 });
      const request = { method, headers, body, path: new URL(httpRequest.url).pathname };
      server.requests.push(request);
      const acceptRequest = () => {
        try {
          return Response.json(backend.handleRequest(request));
        } catch (error) {
          server.malformed.push(String(error));
          return Response.json({ code: 400, message: String(error) }, { status: 400 });
        }
      };
      const fault = server.fault(request);
      return fault ? await fault(acceptRequest, stopped) : acceptRequest();
    });
  let listener = startListener(0);
  const { port } = listener.addr;
  const server = {
    backend,
    url: `${tls ? "https" : "http"}://127.0.0.1:${port}`,
    requests: [] as ReceivedRequest[],
    malformed: [] as string[],
    fault: (_: ReceivedRequest): Fault | false | undefined => undefined,
    /** Runs `action` while the port is closed. */
    async down(action: () => Promise<unknown>) {
      await listener.shutdown();
      await action().finally(() => listener = startListener(port));
    },
    async [Symbol.asyncDispose]() {
      stopController.abort();
      await listener.shutdown();
    },
  };
  return server;
}

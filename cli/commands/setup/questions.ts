import type * as v from "valibot";
import { findProject } from "../../../core/projects/discovery.ts";
import { ALL_PROJECTS, DESTINATION_NAMES, EndpointUrlSchema, type SyncConfig } from "../../../core/sync/config.ts";
import type { SetupOptions } from "../../../core/sync/setup.ts";
import type { Host } from "../../../core/system/host.ts";
import { createEnumSchema, parseWithSchema } from "../../../core/util/schema.ts";
import { getErrorMessage, sanitizeLine } from "../../../core/util/text.ts";
import { askConfirmation, print, promptLine, writeOutput } from "../../io.ts";
import { type Endpoint, formatCookieHeader, parseHeaders } from "./values.ts";

function askValue<T>(schema: v.GenericSchema<unknown, T>, question: string, defaultAnswer?: string): T {
  for (;;) {
    const answer = promptLine(`${question}${defaultAnswer ? ` [${defaultAnswer}]` : ""}:`);
    try {
      return parseWithSchema(schema, answer || defaultAnswer || "", "the answer");
    } catch (error) {
      print(getErrorMessage(error));
    }
  }
}

/** Reads a line without echo. Raw mode also removes the terminal's line length limit, which a cookie can exceed. */
function askSecret(question: string): string {
  const bytes: number[] = [];
  Deno.stdin.setRaw(true);
  try {
    writeOutput(Deno.stdout, `${question}: `);
    for (const key = new Uint8Array(1); Deno.stdin.readSync(key);) {
      const [byte = 0] = key;
      const character = String.fromCharCode(byte);
      if ("\r\n".includes(character)) return new TextDecoder().decode(new Uint8Array(bytes)).trim();
      if ("\x03\x04".includes(character)) break;
      if ("\b\x7f".includes(character)) bytes.pop();
      else bytes.push(byte);
    }
    throw new Error("Cancelled");
  } finally {
    Deno.stdin.setRaw(false);
    print("");
  }
}

export function askEndpoint(current?: SyncConfig): Endpoint {
  const destination = askValue(
    createEnumSchema(DESTINATION_NAMES),
    "Destination, otlp or codemie",
    current?.destination ?? "otlp",
  );
  return {
    destination,
    url: askValue(EndpointUrlSchema, "Address", destination === current?.destination ? current.url : ""),
  };
}

export function askOptions(host: Host, defaults: SetupOptions): SetupOptions {
  const isCodemie = defaults.destination === "codemie";
  const hint = Object.keys(defaults.headers).length ? "Enter keeps what is stored" : "Enter for none";
  const firstSecret = askSecret(`${isCodemie ? "SSO cookie" : "Header, as NAME: VALUE"} (not shown; ${hint})`);
  const lines = firstSecret ? [isCodemie ? formatCookieHeader(firstSecret) : firstSecret] : [];
  while (!isCodemie && lines.at(-1)) lines.push(askSecret("Another header (not shown; Enter for none)"));
  const headers = lines.length ? parseHeaders(lines) : defaults.headers;

  const { root } = findProject(host);
  const includesAllProjects = askConfirmation("Send the sessions of all projects?", {
    defaultAnswer: defaults.projects.includes(ALL_PROJECTS),
  });
  const otherProjects = defaults.projects.filter((other) => other !== root && other !== ALL_PROJECTS);
  const includesCurrentProject = !includesAllProjects &&
    askConfirmation(`Send those of ${sanitizeLine(root)}?`, {
      defaultAnswer: !otherProjects.length || defaults.projects.includes(root),
    });
  const conversations = isCodemie &&
    askConfirmation("Send conversations too, with secrets redacted?", { defaultAnswer: defaults.conversations });
  const roots = includesCurrentProject ? [...otherProjects, root] : otherProjects;
  return { ...defaults, headers, projects: includesAllProjects ? [ALL_PROJECTS] : roots, conversations };
}

import { type RunOptions, type Sandbox, waitUntil } from "../support/sandbox.ts";
import type { Model, Step } from "./model.ts";

/** An attended session in a real agent. */
export interface AgentSession {
  id(): string;
  /** Sends a prompt, and waits until it is answered. */
  sendPrompt(prompt: string): Promise<void>;
  compact(): Promise<void>;
  /** Returns the agent's stdout and stderr so far. */
  output(): string;
  close(): Promise<void>;
}

export interface OpenOptions extends RunOptions {
  args?: string[];
  /** Selects an interface that reports the session's end, if the driver's default one does not. */
  needsEndEvent?: boolean;
}

/** Controls a real agent that is installed from npm. */
export interface AgentDriver {
  name: string;
  /** The arguments with which every tool runs without a permission prompt. */
  unrestrictedArgs?: string[];
  /** Starts a subagent with the prompt "Work.". Absent if the default model has no subagents. */
  subagentStep?: Step;
  /** Returns the text that the user types to run `skill`. */
  formatSkillPrompt(skill: string): string;
  /** Returns a call that writes "x\n" to the file at `path`. */
  createWriteStep(path: string): Step;
  /** Configures the agent in `sandbox` to use `model`, adds it to PATH, and returns its executable path. */
  prepare(sandbox: Sandbox, model: Model): string;
  /** Trusts the project and approves the hooks, as a user does after `init`. */
  trust(sandbox: Sandbox): Promise<void>;
  open(sandbox: Sandbox, options?: OpenOptions): Promise<AgentSession>;
}

/** Adds `programs` to the PATH of `sandbox`, and sets `model` as the proxy to block internet access. */
export function addToPath(sandbox: Sandbox, model: Model, programs: Record<string, string>) {
  const bin = `${sandbox.rootDir}/bin`;
  Deno.mkdirSync(bin, { recursive: true });
  for (const [name, path] of Object.entries(programs)) Deno.symlinkSync(path, `${bin}/${name}`);
  if (!sandbox.env.PATH?.startsWith(bin)) sandbox.env.PATH = `${bin}:${sandbox.env.PATH}`;
  Object.assign(sandbox.env, {
    HTTPS_PROXY: model.url,
    NO_PROXY: "127.0.0.1",
    SHELL: "/bin/bash",
    TERM: "xterm-256color",
  });
  return bin;
}

// deno-lint-ignore no-explicit-any
export type Message = any;

/** Spawns `program`, which reads and writes JSON Lines. */
export function spawnJsonLinesProcess(sandbox: Sandbox, program: string, args: string[], options: OpenOptions = {}) {
  const child = sandbox.spawn(`${sandbox.rootDir}/bin/${program}`, [...args, ...options.args ?? []], options);
  const input = child.stdin.getWriter();
  const messages: Message[] = [];
  let [output, hasExited, isDone] = ["", false, false];
  const readStream = async (stream: ReadableStream<Uint8Array<ArrayBuffer>>) => {
    let partialLine = "";
    for await (const text of stream.pipeThrough(new TextDecoderStream())) {
      output += text;
      const lines = (partialLine + text).split("\n");
      partialLine = lines.pop() ?? "";
      messages.push(...lines.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line)));
    }
  };
  const done = Promise.all([
    child.status.then(() => hasExited = true),
    readStream(child.stdout),
    readStream(child.stderr),
  ]).finally(() => isDone = true);
  const send = (message: object) => input.write(new TextEncoder().encode(JSON.stringify(message) + "\n"));

  return {
    child,
    messages,
    send,
    output: () => output,
    /** Sends `message`, and returns the first subsequent message that satisfies `isResponse`. */
    async request(message: object, isResponse: (message: Message) => unknown): Promise<Message> {
      const startIndex = messages.length;
      await send(message);
      return await waitUntil(`${program} to answer ${JSON.stringify(message)}`, () => {
        const response = messages.slice(startIndex).find(isResponse);
        if (!response && hasExited) throw new Error(`${program} exited:\n${output.slice(-3000)}`);
        return response;
      });
    },
    async close() {
      await input.close().catch(() => {});
      await waitUntil(`${program} to exit and close its output`, () => isDone);
      await done;
    },
  };
}

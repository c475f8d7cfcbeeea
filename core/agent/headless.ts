import type { Environment, Host } from "../system/host.ts";

/** Runs an agent for one request, without hooks or a saved session. The prompt is written to its stdin. */
export interface HeadlessClient {
  program: string;
  /** An environment variable that resembles an API key but contains the user's login, so it is always forwarded. */
  loginVariable?: string;
  /** `systemPrompt` is one line. No argument may have a line break, which a Windows `.cmd` shim cannot receive. */
  buildArgs(systemPrompt: string, model?: string): string[];
  /**
   * Returns the variables that override those in `env`. An undefined value unsets one. `provider` is the one that served
   * the reviewed session.
   */
  buildEnv?(systemPrompt: string, env: Environment, provider?: string): Environment;
  /** Extracts the response text from `stdout`, or returns "" if there is none. Throws if `stdout` reports a failure. */
  parseResponse(stdout: string): string;
  /** Deletes the session of the call, for an agent that always saves one. */
  removeSession?(host: Host): void;
}

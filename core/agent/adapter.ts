import type { Environment, Host } from "../system/host.ts";
import type { HookProtocol } from "./event.ts";
import type { HeadlessClient } from "./headless.ts";
import type { InstallInspector } from "./inspector.ts";
import type { Installer } from "./installer.ts";
import type { Cursor, TranscriptSource } from "./transcript_source.ts";

/** The context sizes, in tokens, at which an agent compacts. */
export interface CompactionThreshold {
  /** The value that the user's agent configuration determines. */
  configured?: number;
  /** The agent's default, used until a compaction has been observed. */
  fallback?: number;
}

/** Everything that is specific to one coding agent. */
export interface AgentAdapter {
  /** Matches /^[a-z]+$/, because it is the prefix of each session key. */
  name: string;
  displayName: string;
  /** The environment variable that holds the session id in commands that the agent runs. */
  sessionIdVariable: string;
  /** The agent reads the first existing file of `searchOrder`. `defaultFile` is created if none exists. */
  instructionFiles: {
    searchOrder: string[];
    defaultFile: string;
    /** Whether the agent reads every existing file of `searchOrder`. */
    loadsAll?: boolean;
    /** Whether the agent also loads the files that an instruction file names with `@path`. */
    supportsImports?: boolean;
    /** Lists the user's own files, which need not exist. A relative path is in the checkout. */
    listPersonalFiles?(host: Host): string[];
    /** The default size after which the agent ignores the rest of the file, and the setting that changes it. */
    sizeLimit?: { bytes: number; setting: string };
  };
  /** The agent's own rule files, which it loads only when it works on matching paths. */
  pathRules?: {
    /** Relative to the checkout. */
    projectDirectory: string;
    getUserDirectory(host: Host): string;
    formatFile(markdown: string, globs: string[]): string;
  };
  hooks: HookProtocol;
  transcripts: TranscriptSource;

  /** Imports the libraries that the user's configuration requires. Await it before `getCompactionThreshold`. */
  preload?(host: Host): Promise<void>;
  /** Returns the text that the user types to run `skill`. */
  formatSkillCommand(skill: string, env: Environment): string;
  /** Returns the command line with which the agent reopens its session `sessionId`. */
  getResumeArgs?(sessionId: string): string[];
  /** Returns a cursor after which a title that was set late in the transcript appears. If absent, all rows are read. */
  createTitleCursor?(location: string): Cursor;
  /**
   * Returns the program name and the arguments that start a new session with `prompt`, which is one line that starts
   * with `[`. Without `isInteractive` there is no terminal, so the agent must answer and exit.
   */
  buildStartCommand(prompt: string, options: { isInteractive: boolean }): [program: string, ...args: string[]];
  getCompactionThreshold(host: Host, model: string, contextWindow?: number, provider?: string): CompactionThreshold;

  // The loaders use dynamic imports, because no hook calls them.
  loadInstaller(): Promise<Installer>;
  loadInspector(): Promise<InstallInspector>;
  loadHeadlessClient(): Promise<HeadlessClient>;
}

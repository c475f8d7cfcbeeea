import type { Project } from "../projects/discovery.ts";
import type { InstallScope, PreviousInstall } from "../projects/receipts.ts";
import type { Host } from "../system/host.ts";
import type { JsonObject } from "../util/json.ts";

/** The options for installing Debrief into one agent. */
export interface InstallTarget {
  agent: string;
  scope: InstallScope;
  project: Project;
  /** The command that hooks run: an absolute path or, when shared, a bare name. */
  program: string;
  /** The name of the feedback skill. */
  skill: string;
  liveTools: boolean;
  statusline: boolean;
}

/** A file that Debrief manages wholly or in part. An undefined `text` means that the file does not exist. */
export interface ManagedFile {
  path: string;
  /** Whether the hooks depend on this file. */
  isEssential?: boolean;
  /** Returns `text` with the managed content, or undefined if the file is the user's and must not change. */
  install(text: string | undefined, previous?: PreviousInstall): string | undefined;
  /** Returns `text` without the managed content, or undefined if the file should be deleted. */
  remove(text: string, previous?: PreviousInstall): string | undefined;
  /** Returns the value of `emptyContainers` for `text`. */
  listEmptyContainers?(text: string): string[];
  /** Returns the value of `customEntries` after installing into `text`. */
  listCustomEntries?(text: string, previous?: PreviousInstall): string[];
}

/** Selects the tool calls that start a check hook. In each pattern, only `*` is special. */
export interface CallFilter {
  /** Patterns for the text of a shell command. */
  commands: string[];
  /** Globs for an edited file or one of its directories, at any depth. */
  paths: string[];
}

/** Describes the hooks that enforce checks. They are installed only while an enabled check exists. */
export interface CheckHookInstaller {
  /** Returns the path of the file for the hooks of `project`, or for those of all projects. */
  getPath(host: Host, project?: Project): string;
  /** Returns whether the agent loads a project's file and no team shares it, if Debrief is installed at `scope`. */
  canUseProjectFile(scope: InstallScope): boolean;
  createFile(host: Host, path: string, program: string, filter: CallFilter): ManagedFile;
  /** Returns the payload that a check hook receives for the shell command `command`. */
  createProbePayload(command: string): JsonObject;
  /** What the user must do before changed hooks take effect. */
  nextStep?: string;
}

/** Describes the files that install Debrief into an agent. */
export interface Installer {
  /** The agent is detected if `command` is on PATH or its home directory exists. */
  command: string;
  getHomeDir(host: Host): string;
  listManagedFiles(host: Host, target: InstallTarget): ManagedFile[];
  /** Lists what the agent generated only because of a removed install. Those paths are deleted too. */
  listByproducts?(host: Host, target: InstallTarget): string[];
  checkHooks: CheckHookInstaller;
  /** Returns whether Debrief is installed as a plugin, which applies to all projects. */
  hasPlugin?(host: Host): boolean;
  /** Lists what `init` prints: first the required step, in at most 53 characters, then the notes for `--verbose`. */
  listNextSteps(target: InstallTarget): string[];
  /** Returns whether no custom status line is configured. */
  canAddStatusline?(host: Host, project: Project): boolean;
}

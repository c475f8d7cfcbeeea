// Transcripts in bulk: copies of a few sessions, each with ids and times of its own.
import { dirname, join } from "@std/path";
import { listFilesRecursively } from "../../core/system/fs.ts";
import { detectAgent } from "../../core/transcripts/detection.ts";
import { HOUR_MS } from "../../core/util/time.ts";
import { AGENTS } from "../../hooks/registry.ts";
import type { Sandbox } from "../../tests/support/sandbox.ts";
import { type CorpusAgent, generateSession } from "./synthetic.ts";

export { generateTurn } from "./synthetic.ts";

const COPIED_FIELD =
  /"(sessionId|cwd|timestamp|uuid|id|tool_use_id|requestId|toolCallId|call_id|turn_id)":"([^"\\]*)"/g;
/** Matches the text before a shell command line, also within a JSON string. */
const COMMAND_START = /"command":"|"-lc","|\\"cmd\\": ?\\"/g;

/** Returns the transcripts of `agent` under the directory that `--sample` names, else a synthetic one. */
function readSamples(agent: CorpusAgent): string[] {
  const directory = Deno.args.find((arg) => arg.startsWith("--sample="))?.slice("--sample=".length);
  const paths = directory ? listFilesRecursively(directory, ".jsonl").sort() : [];
  const samples = paths.filter((path) => detectAgent(AGENTS, path).name === agent);
  return samples.length ? samples.map((path) => Deno.readTextFileSync(path)) : [generateSession(agent)];
}

/** Returns a function that generates copy `n` as session `id` in the sandbox's project, two hours before copy `n - 1`. */
function createSessionCopier(sandbox: Sandbox, agent: CorpusAgent): (n: number, id: string) => string {
  const samples = readSamples(agent);
  return (n, id) => {
    let offsetMs: number | undefined;
    const shiftTimestamp = (time: string): string =>
      new Date(Date.parse(time) + (offsetMs ??= Date.now() - 2 * (n + 24) * HOUR_MS - Date.parse(time))).toISOString();
    // Indentation makes the command lines of each copy distinct, so that a cache gains no more than in real use.
    const indentation = " ".repeat(Math.floor(n / samples.length) % 64);
    const copy = (samples[n % samples.length] ?? "").replace(COMMAND_START, `$&${indentation}`).replace(
      COPIED_FIELD,
      (_, key: string, old: string) => {
        const value = { sessionId: id, cwd: sandbox.project }[key] ??
          (key === "timestamp" ? shiftTimestamp(old) : `${old}-${n}`);
        return `"${key}":"${value}"`;
      },
    );
    return agent === "claude" ? copy : copy.replace(/"id":"[^"]*"/, `"id":"${id}"`);
  };
}

/** Writes `count` sessions of at least `bytes` in all, each of as many copies as that takes. */
export function writeSessions(
  sandbox: Sandbox,
  count: number,
  bytes: number,
  agent: CorpusAgent = "claude",
): { ids: string[]; bytes: number } {
  const copySession = createSessionCopier(sandbox, agent);
  const ids = Array.from({ length: count }, () => crypto.randomUUID());
  let [copyCount, writtenBytes] = [0, 0];
  for (const [index, id] of ids.entries()) {
    const path = getTranscriptPath(sandbox, id, agent);
    Deno.mkdirSync(dirname(path), { recursive: true });
    do {
      const data = new TextEncoder().encode(copySession(copyCount++, id));
      Deno.writeFileSync(path, data, { append: true });
      writtenBytes += data.length;
    } while (writtenBytes < bytes * (index + 1) / count);
  }
  return { ids, bytes: writtenBytes };
}

export function getTranscriptPath(sandbox: Sandbox, id: string, agent: CorpusAgent = "claude"): string {
  const relativePath = {
    claude: `.claude/projects/project/${id}.jsonl`,
    pi: `.pi/agent/sessions/project/2026-01-01T00-00-00-000Z_${id}.jsonl`,
    codex: `.codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-${id}.jsonl`,
  }[agent];
  return join(sandbox.home, relativePath);
}

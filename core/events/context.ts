import type { AgentAdapter } from "../agent/adapter.ts";
import type { HookEvent } from "../agent/event.ts";
import type { Settings } from "../config/settings.ts";
import type { Session } from "../sessions/state.ts";
import type { Job } from "../store/job_queue.ts";
import type { Host } from "../system/host.ts";

/** An event and the state that its handler needs. */
export interface HookContext {
  host: Host;
  agent: AgentAdapter;
  event: HookEvent;
  session: Session;
  settings: Settings;
  /** Jobs to enqueue after the session is saved. */
  jobs: Job[];
}

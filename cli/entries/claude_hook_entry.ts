import { excludeResumePrompts } from "../../core/agent/resume_text.ts";
import { claude } from "../../hooks/claude/adapter.ts";
import { handleHookInput } from "../hook.ts";

export const runHook = handleHookInput.bind(undefined, [excludeResumePrompts(claude)]);

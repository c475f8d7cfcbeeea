import { excludeResumePrompts } from "../../core/agent/resume_text.ts";
import { claude } from "../../hooks/claude/adapter.ts";
import { handleCheckInput } from "../check_hook.ts";

export const runCheckHook = handleCheckInput.bind(undefined, [excludeResumePrompts(claude)]);

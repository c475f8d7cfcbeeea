import { AGENTS } from "../../hooks/registry.ts";
import { handleHookInput } from "../hook.ts";

export const runHook = handleHookInput.bind(undefined, AGENTS);

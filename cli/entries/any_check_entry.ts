import { AGENTS } from "../../hooks/registry.ts";
import { handleCheckInput } from "../check_hook.ts";

export const runCheckHook = handleCheckInput.bind(undefined, AGENTS);

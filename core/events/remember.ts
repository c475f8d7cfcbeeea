import type { Effect } from "../agent/event.ts";
import { isTreatedAsAttended } from "../config/policy.ts";
import { tryOrLogAsync } from "../store/log.ts";
import type { HookContext } from "./context.ts";

/** Turns a `remember: ...` prompt into a proposal, and returns the notice that says how to accept it. */
export async function handleRememberPrompt({ host, event, session, settings }: HookContext): Promise<Effect[]> {
  const prompt = event.prompt?.text ?? "";
  // Few prompts start with a label, and the others must not load the module.
  if (!/^\s*[^:：.!?。\n]{1,20}[:：]/.test(prompt) || !isTreatedAsAttended(session, settings)) return [];
  const { proposeFromPrompt } = await import("../rules/remember.ts");
  const proposal = await tryOrLogAsync(host, () => proposeFromPrompt(host, session.root, prompt));
  if (!proposal) return [];
  // An asynchronous hook's notice can go to the model, so the text addresses neither it nor the user.
  const text =
    `Debrief: this is now a proposed rule. The user can approve it with \`debrief rules accept ${proposal.id}\`.`;
  return [{ kind: "user_notice", text }];
}

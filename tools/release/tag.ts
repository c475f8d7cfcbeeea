import type { Environment } from "../../core/system/host.ts";
import { VERSION } from "../../core/version.ts";

/** Returns the reason that a tag's build must not be published, if any. `version` is its `--version` output. */
export function validateTag(env: Environment, version: string): string | undefined {
  if (env.GITHUB_REF_TYPE !== "tag") return undefined;
  if (env.GITHUB_REF_NAME !== `v${VERSION}`) {
    return `Cannot release: expected tag v${VERSION} from core/version.ts, got ${env.GITHUB_REF_NAME}`;
  }
  // One failed request to JSR makes ./task select the offline toolchain.
  if (env.IMPORT_MAP || !version.includes(`(Deno ${Deno.version.deno},`)) {
    return `A release needs Deno ${Deno.version.deno} and @std from JSR, and this build was made without them`;
  }
  return undefined;
}

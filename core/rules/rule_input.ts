// Validates the parts of a rule that come from flags, a proposal or an imported file.
import * as v from "valibot";
import { isObject } from "../util/json.ts";
import { createListSchema } from "../util/schema.ts";
import { getErrorMessage, sanitizeLine } from "../util/text.ts";
import type { Check } from "./checks/check.ts";
import { compilePathGlob } from "./checks/path_glob.ts";
import { createChecks } from "./checks/validation.ts";
import { MAX_RULE_LENGTH } from "./inbox.ts";

export const RuleText = v.pipe(
  v.string("expected text"),
  v.transform(sanitizeLine),
  v.minLength(3, "expected a sentence"),
  v.maxLength(MAX_RULE_LENGTH, `expected at most ${MAX_RULE_LENGTH} characters`),
);

/** Like `v.transform`, but reports an error that `transform` throws as an issue of the field. */
function transformOrReport<Input, Output>(transform: (input: Input) => Output): v.RawTransformAction<Input, Output> {
  return v.rawTransform(({ dataset, addIssue, NEVER }) => {
    try {
      return transform(dataset.value);
    } catch (error) {
      addIssue({ message: getErrorMessage(error) });
      return NEVER;
    }
  });
}

const PathGlob = v.pipe(
  v.string("expected a glob"),
  v.trim(),
  v.regex(/^(?!.*(?:`|<!--))/s, 'expected a glob without "`" or "<!--"'),
  transformOrReport((glob) => (compilePathGlob(glob), glob.replace(/^(?:\.\/)+/, ""))),
);

export const PathGlobs = v.optional(createListSchema(PathGlob), []);

const Pattern = v.optional(v.string("expected text"));

/** A check as a mapping of its flags, with `_` or `-` in their names. */
const CheckFlags = v.pipe(
  v.unknown(),
  v.transform((value) =>
    isObject(value)
      ? Object.fromEntries(Object.entries(value).map(([key, pattern]) => [key.replace("-", "_"), pattern]))
      : value
  ),
  v.strictObject(
    { deny_command: Pattern, deny_path: Pattern, require: Pattern, before: Pattern },
    "expected deny_command, deny_path, or require with before",
  ),
  transformOrReport((flags: Record<string, string | undefined>) =>
    createChecks((flag) => [flags[flag.replace("-", "_")] ?? []].flat())
  ),
  v.minLength(1, "expected deny_command, deny_path, or require with before"),
);

export const Checks = v.optional(v.pipe(createListSchema(CheckFlags), v.transform((checks) => checks.flat())), []);

/** Returns `check` in the form that `Checks` parses. */
export function toCheckFlags(check: Check): Record<string, string> {
  if (check.kind === "require") return { require: check.require, before: check.before };
  return check.kind === "deny_path" ? { deny_path: check.glob } : { deny_command: check.command };
}

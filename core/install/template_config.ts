import * as v from "valibot";
import { readJsoncObject } from "../system/json_file.ts";
import { BooleanSchema, createEnumSchema, createPatternSchema, parseWithSchema } from "../util/schema.ts";

const POLICIES = ["always", "never", "newer"] as const;
export type OverwritePolicy = typeof POLICIES[number];

const normalizeSlashes = (path: string): string => path.replaceAll("\\", "/");

/** A single pattern is coerced to a list. A trailing slash matches everything in that directory. */
const Patterns = v.pipe(
  v.unknown(),
  v.transform((value) => typeof value === "string" ? [value] : value),
  v.array(
    v.pipe(
      createPatternSchema(/./, "a glob pattern"),
      v.transform((glob) => normalizeSlashes(glob).replace(/\/$/, "/**")),
    ),
    "expected a list of glob patterns",
  ),
);

// Windows strips trailing dots and spaces from a name, and accepts `git~1` as an alias of `.git`.
const TargetDir = v.pipe(
  createPatternSchema(
    /^(?![/\\~])(?!(.*[/\\])?(\.\.|\.git|git~1)[. ]*([/\\]|$))[^:\p{Cc}]{1,200}$/iu,
    "a directory inside the project",
  ),
  v.transform(normalizeSlashes),
);

const TemplateConfig = v.strictObject({
  $schema: v.optional(v.string()),
  enabled: BooleanSchema,
  strategy: createEnumSchema(["whitelist", "blacklist", "hybrid"]),
  includes: Patterns,
  excludes: Patterns,
  targetDir: TargetDir,
  preserveStructure: BooleanSchema,
  overwritePolicy: createEnumSchema(POLICIES),
});
export type TemplateConfig = v.InferOutput<typeof TemplateConfig>;

/** Reads the config at `path`. `defaults` apply to omitted options, and to a missing or empty file. */
export function readTemplateConfig(path: string, defaults: TemplateConfig): TemplateConfig {
  const data = readJsoncObject(path);
  const entries = Object.entries(data).filter(([, value]) => value !== null);
  return parseWithSchema(TemplateConfig, { ...defaults, ...Object.fromEntries(entries) }, path);
}

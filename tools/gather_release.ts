// Usage: ./task package:gather OUTPUT_DIRECTORY BUILD_DIRECTORY...
import { gatherReleases } from "./release/write.ts";

const [outputDirectory, ...buildDirectories] = Deno.args;
if (!outputDirectory || !buildDirectories.length) {
  throw new Error("Cannot gather the release: expected an output directory and at least one build directory");
}
gatherReleases(buildDirectories, outputDirectory, Deno.env.toObject());

import { resolve } from "@std/path";
import { loadSettings } from "../../core/config/settings.ts";
import { findLocalProject } from "../../core/projects/discovery.ts";
import { replayTranscript } from "../../core/services/replay.ts";
import { detectAgent } from "../../core/transcripts/detection.ts";
import { type Commands, JSON_FLAG } from "../command.ts";
import { print, printJson } from "../io.ts";
import { formatReplay } from "../view/replay.ts";

export const commands: Commands = {
  replay: {
    description: "Show which triggers a transcript would have fired, under this project's settings\nStores nothing.",
    operands: "TRANSCRIPT",
    flags: JSON_FLAG,
    async run({ app, operands, hasFlag }) {
      const path = resolve(app.cwd, ...operands);
      const { settings } = loadSettings(app, findLocalProject(app).root);
      const result = replayTranscript(app, detectAgent(app.agents, path), path, settings);
      if (hasFlag("json")) printJson(result);
      else print(await formatReplay(result));
    },
  },
};

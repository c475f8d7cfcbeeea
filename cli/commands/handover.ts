import { previewHandover } from "../../core/services/preview_handover.ts";
import { type Commands, JSON_FLAG, SESSION_FLAG } from "../command.ts";
import { print, printJson } from "../io.ts";

export const commands: Commands = {
  handover: {
    description: "Show the handover for the next compaction, and the previous handover",
    flags: { ...SESSION_FLAG, ...JSON_FLAG },
    async run({ app, hasFlag, getFlag }) {
      const preview = await previewHandover(app, getFlag("session"));
      if (hasFlag("json")) return printJson(preview);
      const { next, last, is_transcript_deleted } = preview;
      if (is_transcript_deleted) print("The transcript is deleted, so only stored text can be shown.");
      if (next || !is_transcript_deleted) print(next ?? "Nothing to hand over at the next compaction yet.");
      if (last && last !== next) print(`\nAt the last compaction:\n${last}`);
    },
  },
};

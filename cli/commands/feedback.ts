import { loadSettings } from "../../core/config/settings.ts";
import { exportFeedback } from "../../core/feedback/export.ts";
import { addFeedback } from "../../core/feedback/manual.ts";
import { getFeedbackDir, listFeedbackFiles } from "../../core/feedback/paths.ts";
import { prepareFeedback } from "../../core/feedback/save.ts";
import { mergePainPoints } from "../../core/feedback/session_feedback.ts";
import { findLocalProject } from "../../core/projects/discovery.ts";
import { countPendingReviews } from "../../core/rules/inbox.ts";
import { cleanUpFeedback, inspectFeedbackFile } from "../../core/services/feedback_files.ts";
import { findFeedbackSession } from "../../core/services/find_session.ts";
import { formatCount, sanitizeLine } from "../../core/util/text.ts";
import { formatLocalDay } from "../../core/util/time.ts";
import { type Commands, JSON_FLAG, parseDayFlag, SESSION_FLAG, UsageError } from "../command.ts";
import { askConfirmation, print, printDiagnostic, printError, printJson, readInput } from "../io.ts";
import { writeOutputFile } from "../output_file.ts";
import { formatFeedbackContext, formatFeedbackList } from "../view/feedback.ts";

export const commands: Commands = {
  "feedback context": {
    description: "Print this session's statistics and today's pain points",
    flags: { ...SESSION_FLAG, ...JSON_FLAG },
    async run({ app, hasFlag, getFlag }) {
      const pending = prepareFeedback(
        app,
        await findFeedbackSession(app, getFlag("session")),
        formatLocalDay(app.now()),
      );
      const { path, day, part: { facts, experience } } = pending;
      if (hasFlag("json")) printJson({ file: path, facts, experience, pain_points: mergePainPoints(day.parts) });
      else print(formatFeedbackContext(pending));
    },
  },
  "feedback add": {
    description: "Add feedback from YAML on stdin to today's file\n`debrief skill debrief` shows the format.",
    flags: { ...SESSION_FLAG, ...JSON_FLAG },
    async run({ app, hasFlag, getFlag }) {
      const { parseSubmission } = await import("../../core/util/submission.ts");
      const data = parseSubmission(await readInput(), "the feedback");
      const feedbackSession = await findFeedbackSession(app, getFlag("session"));
      const { path } = await addFeedback(app, feedbackSession, data);
      const awaiting = countPendingReviews(app, feedbackSession.session.root);
      if (hasFlag("json")) return printJson({ file: path, awaiting });
      print(`Saved in ${sanitizeLine(path)}`);
      if (awaiting) print(`Corrections await review: ${awaiting}.`);
    },
  },
  "feedback list": {
    description: "List this project's feedback files",
    flags: JSON_FLAG,
    async run({ app, hasFlag }) {
      const { root } = findLocalProject(app);
      const { settings } = loadSettings(app, root);
      const files = listFeedbackFiles(root, settings).map(inspectFeedbackFile);
      if (hasFlag("json")) printJson({ files });
      else print(await formatFeedbackList(sanitizeLine(getFeedbackDir(root, settings)), files));
    },
  },
  "feedback cleanup": {
    description: "Delete the files older than feedback.retention_days\nA value of 0 keeps everything.",
    flags: {
      "dry-run": "List the files without deleting them",
      all: "Also delete files that were edited, committed or written by another tool",
      ...JSON_FLAG,
    },
    run({ app, hasFlag }) {
      const { root } = findLocalProject(app);
      const { settings, problems } = loadSettings(app, root);
      problems.forEach(printDiagnostic);
      const canPrompt = !hasFlag("dry-run") && !hasFlag("json");
      const { deleted, kept } = cleanUpFeedback(app, root, settings, {
        dryRun: hasFlag("dry-run"),
        shouldDelete: (path) =>
          hasFlag("all") ||
          canPrompt && askConfirmation(`${sanitizeLine(path)} is edited, committed or not Debrief's. Delete it too?`),
      });
      if (hasFlag("json")) return printJson({ dry_run: hasFlag("dry-run"), deleted, kept });
      for (const path of deleted) print(`${hasFlag("dry-run") ? "Would delete" : "Deleted"} ${sanitizeLine(path)}`);
      for (const path of kept) {
        print(`Kept ${sanitizeLine(path)}: edited, committed or not Debrief's; --all deletes it`);
      }
      if (deleted.length || kept.length) return;
      const days = settings["feedback.retention_days"];
      print(days ? `No file is older than ${formatCount(days, "day")}.` : "Retention is off: every file is kept.");
    },
  },
  "feedback anonymize": {
    description: "Merge daily feedback into one shareable text, and print it\nYour notes are omitted. Nothing is sent.",
    flags: {
      "since DAY": "From this day: 2027-01-04, today, yesterday or 7d",
      "until DAY": "Up to and including this day",
      "output FILE": "Also write it to this new file",
      ...JSON_FLAG,
    },
    async run(invocation) {
      const { app, hasFlag, getFlag } = invocation;
      const [since = "", until = "9999-12-31"] = [parseDayFlag(invocation, "since"), parseDayFlag(invocation, "until")];
      if (since > until) throw new UsageError("Cannot parse --since: expected a day on or before --until");
      const project = findLocalProject(app);
      const files = listFeedbackFiles(project.root, loadSettings(app, project.root).settings);
      const result = await exportFeedback(project, files.filter(({ date }) => date >= since && date <= until));
      for (const line of result.left_out) printError(`Omitted from ${sanitizeLine(line)}`);
      if (!result.text) throw new Error("Cannot export: there is no feedback to share in that date range");

      const name = getFlag("output");
      const output = name && writeOutputFile(app, name, `${result.text}\n`, { overwrite: false });
      if (hasFlag("json")) printJson(result);
      else print(result.text);
      if (output) printError(`Wrote exactly this to ${sanitizeLine(output)}. Nothing was sent.`);
    },
  },
};

import { resolve } from "@std/path";
import { diagnoseInstallation } from "../../core/doctor/diagnose.ts";
import { type Commands, JSON_FLAG } from "../command.ts";
import { print, printJson } from "../io.ts";
import { getTerminalWidth } from "../terminal.ts";
import { formatDiagnosis } from "../view/doctor.ts";
import { AGENT_FLAGS, getRequestedAgents } from "./install_options.ts";

export const commands: Commands = {
  doctor: {
    description: "Test each installed hook on a temporary store, and report problems with their fixes\n" +
      "Exits with 1 if there is a problem, and with 0 if there are only warnings or pending steps.",
    flags: { ...AGENT_FLAGS, "plugin-dir DIR": "Also inspect this copy of the plugin", ...JSON_FLAG },
    async run(invocation) {
      const { app, hasFlag, getFlagValues } = invocation;
      const agents = getRequestedAgents(invocation) ?? app.agents;
      const diagnosis = await diagnoseInstallation(
        { ...app, agents },
        getFlagValues("plugin-dir").map((directory) => resolve(app.cwd, directory)),
      );
      if (hasFlag("json")) printJson(diagnosis);
      else print(await formatDiagnosis(app, diagnosis, getTerminalWidth(app.env)));
      return diagnosis.ok ? 0 : 1;
    },
  },
};

// ./task bench [NAME...] [--sample=DIR]. docs/benchmarks.md has the method.
import { benchChecks } from "./checks.ts";
import { benchClients } from "./clients.ts";
import { benchDashboard } from "./dashboard.ts";
import { benchDigest } from "./digest.ts";
import { benchExplore } from "./explore.ts";
import { benchHeavy } from "./heavy.ts";
import { benchHooks } from "./hooks.ts";
import { benchReport } from "./report.ts";
import { benchStatus } from "./status.ts";
import { benchSync } from "./sync.ts";

const BENCHES = {
  hooks: benchHooks,
  status: benchStatus,
  checks: benchChecks,
  clients: benchClients,
  report: benchReport,
  digest: benchDigest,
  explore: benchExplore,
  dashboard: benchDashboard,
  sync: benchSync,
  heavy: benchHeavy,
};

const requested = Deno.args.filter((arg) => !arg.startsWith("--sample="));
const unknown = requested.find((name) => !Object.hasOwn(BENCHES, name));
if (unknown) throw new Error(`Unknown benchmark "${unknown}": expected any of ${Object.keys(BENCHES).join(", ")}`);

console.log("| Benchmark | Measured | Goal |\n|---|---|---|");
for (const [name, bench] of Object.entries(BENCHES)) {
  if (requested.length && !requested.includes(name)) continue;
  for (const { name, measurement, goal } of await bench()) {
    console.log(`| ${name} | ${measurement} | ${goal ? `${goal.text}: ${goal.met ? "met" : "MISSED"}` : ""} |`);
  }
}

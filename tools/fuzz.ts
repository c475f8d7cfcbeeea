// Compares the transcript scanner with `JSON.parse` on random files: `./task fuzz [SECONDS] [SEED]`.
import { checkConformance } from "./scanner_conformance.ts";

const RUNS_PER_SEED = 500;

const [seconds = 60, firstSeed = Date.now() % 2 ** 30] = Deno.args.map(Number);
if (!(seconds > 0) || !Number.isInteger(firstSeed)) {
  throw new Error(`Cannot parse the arguments: expected [SECONDS] [SEED], got "${Deno.args.join(" ")}"`);
}

let [validCount, invalidCount] = [0, 0];
const deadline = Date.now() + seconds * 1000;
for (let seed = firstSeed; Date.now() < deadline; seed++) {
  const counts = await checkConformance(seed, RUNS_PER_SEED);
  validCount += counts.validCount;
  invalidCount += counts.invalidCount;
}
console.log(`No difference in ${validCount} valid and ${invalidCount} invalid lines, from seed ${firstSeed}.`);

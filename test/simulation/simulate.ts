import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { CORE_FAULTS } from "./core/core-faults.ts";
import { simulateCore } from "./core/simulate-core.ts";
import type { Feature } from "./histories/history.ts";
import { PLANTED_FAULTS } from "./planted-faults.ts";
import { playHistory } from "./play-history.ts";
import { runWithFault } from "./run-with-fault.ts";
import { ALL_FEATURES, Tally } from "./tally.ts";
import { printFailure, seedsFrom, trySeed } from "./try-seed.ts";

/** In so many histories every feature has had its chance. */
const ENOUGH_FOR_ALL = 1000;

function count(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 1.");
  return Number(text);
}

function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return Math.round((user + system) / 1e6);
}

const FAULT_NAMES = Object.keys({ ...PLANTED_FAULTS, ...CORE_FAULTS });

const { core, histories, seed, feature, fault, trace, record, shrink, keepGoing } = new Command("npm run simulate --")
  .description("Plays random histories against the App, and holds what is green, lands and runs against a model")
  .addOption(new Option("--core", "play them against `apply` alone").conflicts(["feature", "trace", "record"]))
  .option("--histories <count>", "how many to play", count, 100)
  .option("--seed <number>", "the seed of the first; each further one adds 1", count, 1)
  .addOption(new Option("--feature <name>", "skip the seeds whose history lacks this").choices(ALL_FEATURES))
  .addOption(new Option("--fault <name>", "plant this fault first").choices(FAULT_NAMES))
  .option("--trace", "print all that happens in a history that fails")
  .option("--record <folder>", "write each history's requests and ledger to a file, to compare two builds")
  .option("--no-shrink", "print a history that fails as it was drawn")
  .option("--keep-going", "do not stop at the first failure")
  .addHelpText(
    "after",
    "\nA seed replays for as long as the code stays the same. Ctrl-C ends a run with the figures so far.\n" +
      `It exits 1 if a history fails, or if ${ENOUGH_FOR_ALL} or more leave a feature with no green or no merge.`,
  )
  .parse()
  .opts<{
    core?: true;
    histories: number;
    seed: number;
    feature?: Feature;
    fault?: string;
    trace?: true;
    record?: string;
    shrink: boolean;
    keepGoing?: true;
  }>();

if (fault) {
  const flags = [trace && "--trace", !shrink && "--no-shrink", keepGoing && "--keep-going"].filter((flag) => !!flag);
  const scope = [
    `--histories=${histories}`,
    `--seed=${seed}`,
    core || fault in CORE_FAULTS ? "--core" : `--feature=${feature ?? PLANTED_FAULTS[fault]?.feature}`,
  ];
  process.exit(runWithFault(fault, [...scope, ...(flags as string[])]));
}

if (core) process.exit(simulateCore({ histories, seed, shrink, keepGoing }));

if (record) mkdirSync(record, { recursive: true });
const tally = new Tally();
const seeds = seedsFrom(seed, feature);
let [played, failures] = [0, 0];
let interrupted = false;
process.once("SIGINT", () => {
  interrupted = true;
});
while (played < histories && !interrupted && (failures === 0 || keepGoing)) {
  const lines: string[] = [];
  const current = seeds.next().value;
  played += 1;
  const failure = await trySeed(current, { tally, shrink, trace: record ? (line) => lines.push(line) : undefined });
  if (record) writeFileSync(join(record, `${current}.txt`), `${lines.join("\n")}\n`);
  if (played % 100 === 0) console.error(`${played} histories played, in ${cpuSeconds()} s of CPU time`);
  if (!failure) continue;
  failures += 1;
  if (trace)
    await playHistory(failure.history, { trace: console.log }).catch((error: Error) => console.log(error.stack));
  console.log(printFailure(failure));
}
console.log(tally.print());
console.log(`${failures} of ${played} histories failed, in ${cpuSeconds()} s of CPU time`);
const idle = played >= ENOUGH_FOR_ALL && !feature ? tally.idleFeatures() : [];
if (idle.length > 0) console.log(`These features never happened, or led to no green or no merge: ${idle.join(", ")}`);
process.exitCode = failures > 0 || idle.length > 0 ? 1 : interrupted ? 130 : 0;

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { BRIEF, CHECKOUT } from "./brief.js";

const MAIN = join(CHECKOUT, "dist/cli/main.js");
const ASKED = ["--version", "--help", "exec --help", "ledger export --help"];
const ROUNDS = BRIEF ? 1 : 25;

function time(args) {
  const start = performance.now();
  assert.equal(spawnSync(process.execPath, args, { env: {} }).status, 0);
  return performance.now() - start;
}

/** They take turns, and the fastest run of each counts, since nothing but a busy machine makes one slower. */
export function startUp() {
  const runs = [["-e", "0"], ...ASKED.map((words) => [MAIN, ...words.split(" ")])];
  const rounds = Array.from({ length: ROUNDS }, () => runs.map(time));
  const [bare, ...times] = runs.map((_, at) => Math.min(...rounds.map((round) => round[at])));
  return ASKED.map((words, at) => ({ what: `${words} / node -e 0`, of: [times[at], bare, "ms"], most: 2 }));
}

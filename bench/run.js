import { availableParallelism, cpus, loadavg } from "node:os";
import { ARGUMENTS, BRIEF } from "./brief.js";
import * as parts from "./parts.js";

const PARTS = { ...parts };

const names = ARGUMENTS.length > 0 ? ARGUMENTS : Object.keys(PARTS);
if (!names.every((name) => Object.hasOwn(PARTS, name))) {
  console.error(`Name any of ${Object.keys(PARTS).join(", ")}, or nothing for all.`);
  process.exit(2);
}

const round = (number) => number.toLocaleString("en-US", { maximumFractionDigits: number < 100 ? 2 : 0 });

/** A figure is a `value`, or the ratio `of` two amounts in one unit. `most` or `least` is its target. */
function report({ what, of, value = of[0] / of[1], most, least, detail = "" }) {
  const target = most !== undefined ? `at most ${most}` : least !== undefined ? `at least ${least}` : "";
  const held = value <= (most ?? value) && value >= (least ?? value);
  const amounts = of ? `${round(of[0])} / ${round(of[1])} ${of[2]}` : detail;
  const mark = target && (held ? "ok" : "MISS");
  console.log(`  ${mark.padEnd(5)}${what.padEnd(50)}${round(value).padStart(6)}  ${target.padEnd(14)}${amounts}`);
  if (!held) process.exitCode = 1;
}

async function run(name) {
  const start = performance.now();
  const [{ value: figures, reason }] = await Promise.allSettled([Promise.resolve().then(PARTS[name])]);
  const seconds = Math.round((performance.now() - start) / 1000);
  console.log(`\n${name} (${seconds} s, load average ${loadavg()[0].toFixed(1)})`);
  if (!figures) {
    console.log("  FAILED", reason);
    process.exitCode = 1;
  } else if (BRIEF) console.log(`  ${figures.length} figures, which mean nothing at this size`);
  else figures.forEach(report);
}

console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
// Parts run side by side only where nothing is measured.
const lanes = Array.from({ length: BRIEF ? Math.min(availableParallelism(), 4) : 1 }, async () => {
  while (names.length > 0) await run(names.shift());
});
await Promise.all(lanes);

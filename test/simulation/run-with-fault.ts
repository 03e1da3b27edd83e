import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CORE_FAULTS } from "./core/core-faults.ts";
import { type Fault, findLine, PLANTED_FAULTS } from "./planted-faults.ts";

const BUILD = fileURLToPath(new URL("../..", import.meta.url));

/** Runs the simulation on a copy of the built code that has the fault, and gives its exit code. */
export function runWithFault(name: string, flags: string[]): number {
  const { right, wrong } = (PLANTED_FAULTS[name] ?? CORE_FAULTS[name]) as Fault;
  // The sources say where, since a build keeps the files that they no longer have.
  const file = findLine(join(BUILD, "../src"), name).replace(/ts$/, "js");
  // Inside the project, so that the copy finds its packages.
  const copy = mkdtempSync(join(BUILD, "fault-"));
  try {
    for (const folder of ["src", "test"]) cpSync(join(BUILD, folder), join(copy, folder), { recursive: true });
    const path = join(copy, "src", file);
    const parts = readFileSync(path, "utf8").split(right);
    if (parts.length !== 2) throw new Error(`The build of ${file} does not have \`${right}\` once. Build it again.`);
    writeFileSync(path, parts.join(wrong));
    const script = join(copy, "test/simulation/simulate.js");
    return spawnSync(process.execPath, [script, ...flags], { stdio: "inherit" }).status ?? 2;
  } finally {
    rmSync(copy, { recursive: true });
  }
}

import { setFlagsFromString } from "node:v8";

/** In percent of what is live. On a machine with memory to spare, V8 would let it reach 300 before it collects again. */
const USUAL = 30;
const WITH_LARGE_JOBS = 10;

export function slowHeapGrowth(largeJobs = false): void {
  setFlagsFromString(`--heap-growing-percent=${largeJobs ? WITH_LARGE_JOBS : USUAL}`);
}

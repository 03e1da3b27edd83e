import { setFlagsFromString } from "node:v8";

/** On a machine with memory to spare, V8 lets the heap reach four times what is live before it collects again. */
export function slowHeapGrowth(): void {
  setFlagsFromString("--heap-growing-percent=30");
}

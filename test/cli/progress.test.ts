import { expect, test } from "vitest";
import { ProgressLine } from "../../src/cli/progress.ts";

function countTo(isTTY: boolean, times: number[]): string {
  let written = "";
  let now = 0;
  const write = (text: string): boolean => {
    written += text;
    return true;
  };
  const line = new ProgressLine({ isTTY, write }, () => now);
  for (const [index, time] of times.entries()) {
    now = time;
    line.count(index + 1, 1200, "repositories");
  }
  line.clear();
  return written;
}

test("a terminal sees the count written over, at most five times a second, and then wiped", () => {
  expect(countTo(true, [100, 200, 300, 400])).toBe(
    "\r2 of 1,200 repositories\u001b[K\r4 of 1,200 repositories\u001b[K\r\u001b[K",
  );
});

test("a pipe sees nothing, and nor does a terminal when the work is quick", () => {
  expect(countTo(false, [200, 400])).toBe("");
  expect(countTo(true, [50, 100])).toBe("");
});

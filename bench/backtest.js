import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BRIEF, CHECKOUT } from "./brief.js";
import { git } from "./rig/make-history.js";

const MAIN = join(CHECKOUT, "dist/cli/main.js");
const CHANGES = BRIEF ? 10 : 1000;
const ROUNDS = BRIEF ? 1 : 3;
const FILES = 2000;

/** What a backtest of 1,000 changes costs, in runs of `explain` on the newest of them. */
export function backtest() {
  return [1, 3].map((commits) => {
    const clone = mkdtempSync(join(tmpdir(), "countersign-backtest-"));
    try {
      git(clone, ["init", "--quiet", "--initial-branch=main"]);
      git(clone, ["fast-import", "--quiet"], history(commits));
      const what = `${CHANGES.toLocaleString("en-US")} ${commits > 1 ? "merges" : "squashes"} / one explain`;
      return { what, of: costOf(clone, CHANGES), most: 20 };
    } finally {
      rmSync(clone, { recursive: true });
    }
  });
}

/** They take turns, and the fastest run of each counts. */
function costOf(clone, count) {
  const run = (...args) => {
    const start = performance.now();
    const options = { cwd: clone, env: { PATH: process.env.PATH }, maxBuffer: 2 ** 30 };
    const printed = JSON.parse(execFileSync(process.execPath, [MAIN, ...args, "--json"], options));
    return { printed, time: performance.now() - start };
  };
  const rounds = Array.from({ length: ROUNDS }, () => {
    const all = run("backtest", "--count", `${count}`);
    const { base, head } = all.printed.changes.find((change) => change.class !== null);
    assert.equal(all.printed.unread.length, 0);
    return [all.time, run("explain", base, head, "--target", "main").time];
  });
  return [...[0, 1].map((at) => Math.min(...rounds.map((round) => round[at]))), "ms"];
}

/** Each change has so many commits of four files. A branch of several starts five changes back, and is merged. */
function history(commits) {
  let marks = 0;
  const edit = (path, text) => `M 644 inline ${path}\ndata <<END\n${text}\nEND\n`;
  const source = (at) => `${at % 9 ? "lib" : "test"}/${at % 23}/${at % 19}/${at}.ts`;
  const commit = (parents, edits) =>
    `commit refs/heads/main\nmark :${++marks}\ncommitter Dev <dev@example.com> ${1_700_000_000 + marks} +0000\n` +
    `data <<END\nWork\n${marks % 7 ? "" : "\nCo-authored-by: Claude <noreply@anthropic.com>\n"}END\n` +
    `${parents.map((mark, at) => `${at ? "merge" : "from"} :${mark}\n`).join("")}${edits.join("")}\n`;
  const all = Array.from({ length: FILES }, (_, at) => edit(source(at), at));
  const stream = [commit([], all)];
  const line = [marks];
  for (let change = 0; change < CHANGES; change++) {
    const steps = Array.from({ length: commits }, (_, step) => [
      ...[0, 1, 2].map((file) => edit(source((change * 9 + step * 3 + file) % FILES), `${change} ${step}`)),
      edit(change % 10 ? `docs/${change % 50}.md` : "package.json", `${change} ${step}`),
    ]);
    const parents = [line.at(-1)];
    if (commits > 1) {
      for (const [step, edits] of steps.entries()) stream.push(commit([step ? marks : (line.at(-5) ?? 1)], edits));
      parents.push(marks);
    }
    stream.push(commit(parents, steps.flat()));
    line.push(marks);
  }
  return stream.join("");
}

// node bench/backtest-against-explain.js [--count 1000] [--policy FILE] CLONE...
//
// Holds `countersign backtest` against `explain`, change by change, after `npm run build`. To save its start, `explain`
// runs in this process. It reads the clone anew for each change, and asks git for every merge base.
import { execFileSync } from "node:child_process";
import { devNull } from "node:os";
import { resolve } from "node:path";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { explain } from "../dist/cli/commands/explain.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { count: { type: "string", default: "1000" }, policy: { type: "string", default: devNull } },
});
if (positionals.length === 0) throw new Error("Name one or more clones.");

const MAIN = resolve(import.meta.dirname, "../dist/cli/main.js");
const policy = resolve(values.policy);
const { log } = console;
const verdictOf = (said) => said && [said.class, said.outcome, said.reasons, said.allow, said.notes];

async function explained({ base, head, agent }, mergeMethods) {
  let said;
  console.log = (json) => {
    said = JSON.parse(json);
  };
  // It prints its verdict and then fails, where the changes cannot be judged.
  await explain(base, head, { policy, agent: agent ?? undefined, target: "main", mergeMethods, json: true }).catch(
    (error) => said ?? log(error.message),
  );
  console.log = log;
  return said;
}

const results = {};
for (const clone of positionals.map((path) => resolve(path))) {
  process.chdir(clone);
  const args = [MAIN, "backtest", "--json", "--count", values.count, "--policy", policy];
  const { tip, changes, mergeMethods } = JSON.parse(execFileSync(process.execPath, args, { maxBuffer: 2 ** 30 }));
  let agree = 0;
  for (const change of changes) {
    const [ours, theirs] = [change, await explained(change, mergeMethods)].map(verdictOf);
    if (isDeepStrictEqual(ours, theirs)) agree++;
    else log(`${change.commit}\n  backtest ${JSON.stringify(ours)}\n  explain  ${JSON.stringify(theirs)}`);
  }
  const merges = changes.filter(({ commit, head }) => commit !== head).length;
  results[clone] = { at: tip.slice(0, 10), changes: changes.length, "merged branches": merges, agree };
  if (changes.length === 0 || agree < changes.length) process.exitCode = 1;
}
console.table(results);

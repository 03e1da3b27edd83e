// npm run bench:carry-over -- CLONE...
//
// Asks whether the approval of each merged branch would hold after Update branch, under `carry_over: clean-merge`, and
// asks again with one byte added. CRITICAL proposals never carry, and are only counted. It exits 1 if too few keep
// their approval, or if any does with the extra byte.
//
// The figures in the docs are with git 2.39, from expressjs/express at a3714473, pallets/flask at 2ac89889,
// psf/requests at 1f6589ec and pytest-dev/pytest at df87db7b0.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { proveCarryOver } from "../../dist/changes/carry-over.js";
import { compareActions } from "../../dist/core/action/pull-request-action.js";
import { digest } from "../../dist/core/digest.js";
import { policySchema } from "../../dist/core/policy/policy.js";
import { classify } from "../../dist/core/verdict/risk.js";
import { withObjects } from "../../dist/git/clone-objects.js";
import { runGit } from "../../dist/git/run-git.js";
import { cleanUpdates } from "./clean-updates.js";
import { withOneMoreByte } from "./with-one-more-byte.js";

const LEAST_KEPT = 0.99;
const policy = policySchema.parse({ carry_over: "clean-merge" });

/** The App's own code decides, and reads the history's blobs and trees from a clone. */
async function replay(source, clone) {
  const counts = { critical: 0, clean: 0, kept: 0, "new digest": 0, carried: 0, "wrongly kept": 0 };
  execFileSync("git", ["clone", "--quiet", "--bare", "--shared", source, clone]);
  for await (const { merge, earlier, later, onto } of cleanUpdates(clone)) {
    const keeps = async (action) =>
      digest(action) === digest(earlier) ||
      (await withObjects(clone, (objects) => proveCarryOver(objects, policy, earlier, action, onto))) !== null;
    if (classify(earlier.changes, policy).some((one) => one.class === "critical")) {
      counts.critical += 1;
      continue;
    }
    const [kept, moved] = [await keeps(later), digest(later) !== digest(earlier)];
    counts.clean += 1;
    counts.kept += kept;
    counts["new digest"] += moved;
    counts.carried += moved && kept;
    if (!kept) {
      const { added } = compareActions(earlier, later);
      console.log(`  ${merge.slice(0, 12)} needs a new approval${added.length > 0 ? ": git followed a rename" : ""}`);
    }
    counts["wrongly kept"] += await keeps(withOneMoreByte(clone, earlier, later));
  }
  return counts;
}

const sources = process.argv.slice(2);
if (sources.length === 0) {
  console.error("Give the folder of one or more full clones: npm run bench:carry-over -- ../flask");
  process.exit(2);
}
const results = {};
const total = {};
for (const source of sources) {
  console.log(`${source} at ${(await runGit(source, ["rev-parse", "--short", "HEAD"])).lines[0]}`);
  const scratch = mkdtempSync(join(tmpdir(), "countersign-replay-"));
  results[source] = await replay(resolve(source), scratch).finally(() => rmSync(scratch, { recursive: true }));
  for (const [name, count] of Object.entries(results[source])) total[name] = (total[name] ?? 0) + count;
}
console.table({ ...results, total });
const percent = (part, whole) => `${((100 * part) / whole).toFixed(2)}%`;
console.log(
  `${percent(total.kept, total.clean)} of clean updates kept their approval (at least ${100 * LEAST_KEPT}%).`,
);
console.log(`Of those whose digest changed, ${percent(total.carried, total["new digest"])} did.`);
console.log(`With one byte added, ${total["wrongly kept"]} of ${total.clean} did (none may).`);
if (!(total.kept / total.clean >= LEAST_KEPT) || total["wrongly kept"] > 0) process.exitCode = 1;

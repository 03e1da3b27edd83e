import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { startSandbox } from "../dist/sandbox/start-sandbox.js";
import { BRIEF, CHECKOUT } from "./brief.js";
import { MAX_GROWTH } from "./rig/targets.js";

const MAIN = join(CHECKOUT, "dist/cli/main.js");
const STEPS = {
  protect: ["protect", "acme", "--yes"],
  "protect again": ["protect", "acme", "--yes"],
  doctor: ["doctor", "acme"],
};

/** `protect` and `doctor` on 60 and on 600 repositories that share a policy, with no secondary rate limits. */
export async function organization() {
  const [few, many] = BRIEF ? [3, 4] : [60, 600];
  const [usual, large] = [await measure(few), await measure(many)];
  return Object.keys(STEPS).flatMap((step) =>
    ["ms", "requests"].map((unit) => ({
      what: `${step}, ${many} / ${few} repositories`,
      of: [large[step][unit], usual[step][unit], unit],
      most: MAX_GROWTH,
    })),
  );
}

async function measure(repositories) {
  const dataDir = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  const sandbox = await startSandbox({ dataDir, appUrl: "http://127.0.0.1:1" });
  try {
    sandbox.webhooks.hold();
    await sandbox.addRepository(".github", { ".github/countersign.yml": "approvers: { teams: [acme/reviewers] }\n" });
    for (let count = 2; count < repositories; count++) await sandbox.addRepository(`app-${count}`, { "README.md": "" });
    let requests = 0;
    sandbox.observe(({ kind }) => {
      if (kind !== "webhook") requests += 1;
    });
    const figures = {};
    for (const [step, args] of Object.entries(STEPS)) {
      const [start, before] = [performance.now(), requests];
      const options = { cwd: dataDir, env: { ...sandbox.env, GH_TOKEN: "maintainer" } };
      const { stdout } = await promisify(execFile)(process.execPath, [MAIN, ...args], options);
      assert.match(stdout, new RegExp(`^Repositories:.* ${repositories} `, "m"));
      figures[step] = { ms: performance.now() - start, requests: requests - before };
    }
    return figures;
  } finally {
    await sandbox.close();
    rmSync(dataDir, { recursive: true, force: true });
  }
}

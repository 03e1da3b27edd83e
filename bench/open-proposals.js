// What one repository's open pull requests cost as they grow tenfold. Each gets its check. Work on one of them may take
// twice as long, and only a push to the base may grow with their number.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { RestClient } from "../dist/sandbox/script/rest-client.js";
import { BRIEF, OPEN } from "./brief.js";
import { MAX_GROWTH, MAX_MEGABYTES } from "./rig/targets.js";
import { withRig } from "./rig/with-rig.js";

const SIZES = BRIEF ? [2, 4] : [OPEN / 10, OPEN];
const BATCH = BRIEF ? 2 : 50;

/** Pushing each branch would take longer than all the rest, so they are written into the sandbox's repository. */
export function addBranches(dataDir, count) {
  const head = readdirSync(dataDir, { recursive: true }).find((path) => path.endsWith("/HEAD"));
  const git = (args, input) => execFileSync("git", ["--git-dir", join(dataDir, dirname(head)), ...args], { input });
  const commit = (_, at) =>
    `commit refs/heads/work-${at}\ncommitter agent[bot] <agent[bot]@users.noreply.github.com> 1700000000 +0000\n` +
    `data <<END\nWork\nEND\nfrom refs/heads/main^0\nM 644 inline src/work-${at}.ts\ndata <<END\n${at}\nEND\n\n`;
  git(["fast-import", "--quiet"], Array.from({ length: count }, commit).join(""));
  git(["pack-refs", "--all"]);
}

export function openProposals() {
  return withRig(
    async ({ api, repo, agent, maintainer, sandbox, server, settle, cost }) => {
      const rest = new RestClient(`${api}/repos/${repo}`, agent.token);
      let opened = 0;
      const openBatch = async () => {
        for (let left = BATCH; left > 0; left--) {
          await rest.request("POST", "/pulls", { title: "Work", head: `work-${opened++}`, base: "main" });
        }
        await settle();
        const checks = (await sandbox.call("takeTraffic")).filter(({ what }) => /^POST .*\/check-runs$/.test(what));
        assert.equal(checks.length, BATCH);
        if (process.stderr.isTTY) process.stderr.write(`${opened} pull requests are open\r`);
      };
      const runs = [];
      for (const size of SIZES) {
        while (opened < size - BATCH) await openBatch();
        const opening = (await cost(openBatch)).cpu / BATCH;
        await cost(() => maintainer.push("main", { [`old-${size}.txt`]: "old" }));
        const basePush = await cost(() => maintainer.push("main", { [`old-${size}.txt`]: null }));
        const push = await cost(() => agent.push("work-0", { "src/work-0.ts": `${size}` }));
        runs.push({ opening, basePush, push, peak: (await server.call("usage")).peak });
      }
      const [small, large] = runs;
      const [few, many] = SIZES.map((size) => size.toLocaleString("en-US"));
      const growth = (what, read, unit) => ({
        what: `${what}, ${many} / ${few} open`,
        of: [read(large), read(small), unit],
        most: MAX_GROWTH,
      });
      return [
        { what: `requests for a push to the base, ${many} open`, value: large.basePush.requests, most: 2 },
        { what: `requests for a push, ${many} open`, value: large.push.requests, most: 6 },
        { ...growth("CPU to open one more", (run) => run.opening, "ms"), most: 2 },
        growth("CPU for a push to the base", (run) => run.basePush.cpu, "ms"),
        { ...growth("CPU for a push to one", (run) => run.push.cpu, "ms"), most: 2 },
        growth("peak memory", (run) => run.peak, "MB"),
        { what: `peak MB at ${many} open`, value: large.peak, most: MAX_MEGABYTES },
      ];
    },
    { prepare: (dataDir) => addBranches(dataDir, SIZES[1]) },
  );
}

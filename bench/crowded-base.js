import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { RestClient } from "../dist/sandbox/script/rest-client.js";
import { BRIEF } from "./brief.js";
import { withRig } from "./rig/with-rig.js";

const OPEN = BRIEF ? 2 : 200;
const LOCK = "package-lock.json";
const LINE_BYTES = 100;
/** In kB. */
const SIZES = BRIEF ? [1] : [1, 783];

/** A lock file in which one line has this version. */
function lockFile(kilobytes, line, version) {
  const entry = (at, text) => `"package-${at}": "${text}",`.padEnd(LINE_BYTES - 1);
  const lines = Array.from({ length: (kilobytes * 1000) / LINE_BYTES }, (_, at) => entry(at, "1.0.0"));
  return `${lines.with(line, entry(line, version)).join("\n")}\n`;
}

/** Each branch edits the lock file in both of its commits, so what a rebase would land depends on the base's version. */
function addBranches(dataDir, kilobytes) {
  const head = readdirSync(dataDir, { recursive: true }).find((path) => path.endsWith("/HEAD"));
  const gitDir = join(dataDir, dirname(head));
  const commit = (branch, from, file) =>
    `commit refs/heads/${branch}\ncommitter agent[bot] <agent[bot]@users.noreply.github.com> 1700000000 +0000\n` +
    `data <<END\nWork on ${branch}\nEND\n${from ? `from ${from}\n` : ""}M 644 inline ${LOCK}\ndata ${file.length}\n${file}\n`;
  const add = (input) => execFileSync("git", ["--git-dir", gitDir, "fast-import", "--quiet"], { input });
  add(commit("main", "refs/heads/main^0", lockFile(kilobytes, 0, "1.0.0")));
  const draft = lockFile(kilobytes, 0, "2.0.0-draft");
  for (let at = 0; at < OPEN; at++) {
    const final = draft.replace("2.0.0-draft", `2.0.${at}`);
    add(commit(`work-${at}`, "refs/heads/main^0", draft) + commit(`work-${at}`, null, final));
  }
}

function measure(kilobytes) {
  return withRig(
    async ({ api, repo, agent, maintainer, sandbox, settle, cost }) => {
      const rest = new RestClient(`${api}/repos/${repo}`, agent.token);
      for (let at = 0; at < OPEN; at++)
        await rest.request("POST", "/pulls", { title: "Work", head: `work-${at}`, base: "main" });
      await settle();
      const checks = (await sandbox.call("takeTraffic")).filter(({ what }) => /^POST .*\/check-runs$/.test(what));
      assert.equal(checks.length, OPEN);
      const { requests, cpu } = await cost(() => maintainer.push("main", { [LOCK]: lockFile(kilobytes, 9, "3.0.0") }));
      const what = `requests for a base push, ${kilobytes} kB lock file`;
      return { what, value: requests, most: 4, detail: `${OPEN} wait, ${cpu.toFixed(0)} ms of CPU` };
    },
    { prepare: (dataDir) => addBranches(dataDir, kilobytes) },
  );
}

/** A push to the base changes a lock file that many unapproved pull requests edit. */
export async function crowdedBase() {
  const figures = [];
  for (const kilobytes of SIZES) figures.push(await measure(kilobytes));
  return figures;
}

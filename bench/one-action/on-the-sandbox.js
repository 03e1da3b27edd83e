import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startSandboxWithApp } from "../../dist/cli/start-sandbox-with-app.js";
import { pathBytes } from "../../dist/core/action/pull-request-action.js";
import { SUBMODULE } from "../../dist/core/action/tree.js";
import { ALLOW_BUTTON, APPROVE_BUTTON } from "../../dist/core/verdict/standing.js";
import { withObjects } from "../../dist/git/clone-objects.js";
import { createCast } from "../../dist/sandbox/script/create-cast.js";

/** Gives `work` a function that plays a judged change through the real App, and says how it was approved or what went wrong. */
export async function onTheSandbox(work) {
  const dir = mkdtempSync(join(tmpdir(), "countersign-replay-"));
  const { sandbox, appUrl, settle, close } = await startSandboxWithApp({ dataDir: join(dir, "data") });
  try {
    const { api, repo, remote } = sandbox;
    const cast = await createCast({ api, repo, remote, appUrl, settle, cloneDir: join(dir, "clone") });
    await cast.maintainer.push("main", { ".github/countersign.yml": 'branches: [main, "replay/*"]\n' });
    return await work((clone, change) => play({ ...cast, sandbox, settle }, clone, change));
  } finally {
    await close();
    rmSync(dir, { recursive: true });
  }
}

/** Only the changed files are pushed, which gives the same digest as the whole history would. */
async function play({ agent, maintainer, reviewer, sandbox, settle, clone: own }, clone, change) {
  const { commit, target, action, opened } = change;
  const [before, after] = [await filesOf(clone, action, "before"), await filesOf(clone, action, "after")];
  const base = await maintainer.commit([own.tip("main")], [["replayed", commit], ...before]);
  await maintainer.setBranch(target, base);
  const pull = await agent.propose(`work-${commit}`, after, { base: target });
  const check = await pull.check();
  if (check.digest !== opened.digest) return { wrong: `the App's digest is ${check.digest}` };
  if (check.conclusion !== opened.outcome) return { wrong: `it opens as ${check.conclusion}: ${check.reasons}` };

  const pressed = [APPROVE_BUTTON, ALLOW_BUTTON].some((button) => press(sandbox, check, button));
  if (!pressed) await reviewer.approve(pull);
  await settle();
  const { conclusion, reasons } = await pull.check();
  await agent.close(pull);
  return conclusion === "success" ? { by: pressed ? "button" : "line" } : { wrong: `it stays at ${reasons}` };
}

/** False if the check has no such button. GitHub's API does not list them. */
function press(sandbox, { id }, button) {
  try {
    sandbox.pressButton(id, button, "reviewer");
    return true;
  } catch (error) {
    if (error.status !== 422) throw error;
    return false;
  }
}

/** Deletions go first, or deleting a file would take away the folder that replaces it. */
function filesOf(clone, { changes }, side) {
  return withObjects(
    clone,
    async ({ texts }) => {
      const files = [];
      for (const change of changes.toSorted((a, b) => Number(a[side] !== null) - Number(b[side] !== null))) {
        const entry = change[side];
        const isBlob = entry && entry.mode !== SUBMODULE;
        files.push([pathBytes(change), isBlob ? { mode: entry.mode, content: await texts.read(entry.oid) } : entry]);
      }
      return files;
    },
    Infinity,
  );
}

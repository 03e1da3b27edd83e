import { landingOutdated } from "../../changes/check-landing.ts";
import { directoriesOf } from "../../changes/diff-trees.ts";
import type { PullRequestAction } from "../../core/action/pull-request-action.ts";
import { DIRECTORY, decodeTree } from "../../core/action/tree.ts";
import { GitHubError, unlessBroken } from "../../core/errors.ts";
import type { Digest, Oid } from "../../core/ids.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import type { BranchMoved, PushEffect } from "../../core/thread/notice.ts";
import { type BasePush, isTouchedByBase } from "../../core/watch/touched.ts";
import { fetching, lookup } from "../lookups.ts";
import type { Ports } from "../ports.ts";

/**
 * The open pull requests whose verdict a push to their base could change. However many are open, this costs one
 * request, for the tree that their next pass needs.
 */
export async function touchedByBase(ports: Ports, { branch, before, after, effect }: BranchMoved): Promise<number[]> {
  if (effect?.shapes) {
    // Saves later passes from asking GitHub what these commits changed.
    const commits = effect.shapes.map((shape, index) => ({ id: effect.commits[index] as Oid, shape }));
    await ports.commit([["span", { before, after, tree: effect.tree, commits }]]);
  }
  try {
    return await findTouched(ports, branch, effect);
  } catch (error) {
    if (!(error instanceof GitHubError) || error.pause !== null) throw error;
    // Anyone can push a tree that cannot be read, and all of the repository's other news waits in the same job.
    return findTouched(ports, branch, null);
  }
}

async function findTouched(ports: Ports, branch: string, effect: PushEffect | null): Promise<number[]> {
  const isTouched = effect && testOf(ports, effect);
  const touched: number[] = [];
  for await (const { proposal, thread } of ports.state.openPullRequestsInto(branch)) {
    const reading = proposal?.reading;
    if (!isTouched || !reading || ((await unlessBroken(isTouched(reading))) ?? true)) touched.push(thread.number);
  }
  return touched;
}

function testOf({ objects, state }: Ports, effect: PushEffect): (reading: Reading) => Promise<boolean> {
  const push: BasePush = {
    commits: new Set(effect.commits),
    added: new Set(effect.added),
    removed: new Set(effect.removed),
    filled: new Set(effect.added.flatMap(directoriesOf)),
    shapes: effect.shapes && new Set(effect.shapes),
  };
  const emptied = lookup(async () => {
    await objects.trees.prefetch(effect.tree);
    return missingDirectories(objects, effect.tree, new Set(effect.removed.flatMap(directoriesOf)));
  });
  return (reading) => {
    const facts = {
      emptied,
      changes: lookup(async (digest: Digest) => (await state.loadDocument<PullRequestAction>(digest)).changes),
      landingOutdated: lookup(() => landingOutdated(objects, reading, effect.tree)),
    };
    return fetching(() => isTouchedByBase(reading, push, facts));
  };
}

/** Those of the folders, each with its closing slash and after its parents, that the tree lacks. */
async function missingDirectories({ trees }: Ports["objects"], root: Oid, folders: Set<string>): Promise<string[]> {
  const ids = new Map([["", root]]);
  const missing: string[] = [];
  for (const folder of folders) {
    const parent = directoriesOf(folder).at(-2) ?? "";
    const id = ids.get(parent);
    if (!id) continue;
    const name = Buffer.from(folder.slice(parent.length, -1)).toString("latin1");
    const entry = decodeTree((await trees.load([id])).get(id) as Buffer).get(name);
    if (entry?.mode === DIRECTORY) ids.set(folder, entry.oid);
    else missing.push(folder);
  }
  return missing;
}

import { isUtf8 } from "node:buffer";
import { unless } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import type { Gate } from "../engine/gate.ts";
import type { Commit, Comparison } from "../github/read-comparison.ts";
import { readObjects } from "../github/read-objects.ts";
import { TREES_A_REQUEST } from "../github/trees.ts";
import { diffTrees, directoriesOf, type TreeDifference } from "./diff-trees.ts";

const MAX_GUESSES = 300;

/**
 * Reads ahead the trees of a branch's new commits, which are given parents first. A commit most likely changes only
 * folders that the whole push changes, so one request can ask for those in each. `diffTrees` gets what that misses.
 */
export async function readCommitTrees(
  { github, trees, texts }: Gate,
  { mergeBase, head }: Comparison,
  commits: Commit[],
  forkPoints: Commit[],
): Promise<void> {
  const unread = [...forkPoints, ...commits].filter(({ tree }) => !trees.has(tree));
  if (!unread[0]) return;
  const parent = commits.find(({ id }) => id === unread[0]?.parents[0]);
  // A merge is compared with the base, so it differs in the folders of the whole branch.
  const start: Oid = (parent && unread.every(({ parents }) => parents.length < 2) ? parent : mergeBase).tree;
  const [{ changes }] = (await diffTrees(trees, [[start, head.tree]])) as [TreeDifference];
  const paths = changes.flatMap(({ path }) => (isUtf8(path) ? [path.toString()] : []));
  const folders = [...new Set(["", ...paths.flatMap(directoriesOf)])].map((folder) => folder.slice(0, -1));
  if (unread.length * folders.length <= MAX_GUESSES) {
    const guesses = unread.flatMap(({ id }) => folders.map((folder) => `${id}:${folder}`));
    const found = await unless([0, 500, 502, 504], readObjects(github, [...guesses, ...texts.expected]));
    for (const [id, listing] of found?.listings ?? []) trees.offer(id, listing);
    for (const text of found?.texts ?? []) texts.keep(text);
  } else if (folders.length > TREES_A_REQUEST) {
    for (const { tree } of unread) await trees.prefetch(tree);
  }
}

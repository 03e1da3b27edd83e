import { isUtf8 } from "node:buffer";
import { diffTree, directoriesOf } from "../changes/diff-trees.ts";
import type { CommitNode, CommitRange, HistorySource, ObjectSource } from "../changes/object-source.ts";
import { unless } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { readAncestor, readComparison } from "./comparison.ts";
import type { RepositoryConnection } from "./connection.ts";
import { readCommitSteps, readObjects } from "./objects.ts";
import type { Texts } from "./texts.ts";
import type { Trees } from "./trees.ts";
import { TREES_A_REQUEST } from "./trees.ts";

const MAX_GUESSES = 300;

/** A repository's objects as GitHub gives them, for one job. */
export function gitHubObjects(
  github: RepositoryConnection,
  trees: Trees,
  texts: Texts,
  spans: Pick<HistorySource, "spansUpTo" | "keepSpan">,
): ObjectSource {
  return {
    trees,
    texts,
    history: {
      ...spans,
      compare: (base, head, limit) => readComparison(github, base, head, limit),
      ancestor: (ancestor, descendant) => readAncestor(github, ancestor, descendant),
      steps: (ids) => readCommitSteps(github, ids),
      readAhead: (...what) => readCommitTrees({ github, trees, texts }, ...what),
    },
  };
}

/**
 * Reads ahead the trees of a branch's new commits, which are given parents first. A commit most likely changes only
 * folders that the whole push changes, so one request can ask for those in each. `diffTrees` gets what that misses.
 */
async function readCommitTrees(
  { github, trees, texts }: { github: RepositoryConnection; trees: Trees; texts: Texts },
  { mergeBase, head }: CommitRange,
  commits: CommitNode[],
  forkPoints: CommitNode[],
): Promise<void> {
  const unread = [...forkPoints, ...commits].filter(({ tree }) => !trees.has(tree));
  if (!unread[0]) return;
  const parent = commits.find(({ id }) => id === unread[0]?.parents[0]);
  // A merge is compared with the base, so it differs in the folders of the whole branch.
  const start: Oid = (parent && unread.every(({ parents }) => parents.length < 2) ? parent : mergeBase).tree;
  const { changes } = await diffTree({ trees }, start, head.tree);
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

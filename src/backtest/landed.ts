import { diffTree, diffTrees } from "../changes/diff-trees.ts";
import { MAX_COMMITS, type TreePair } from "../changes/object-source.ts";
import { type PullRequestAction, pathKey } from "../core/action/pull-request-action.ts";
import { unless } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { Lacking, orLacking } from "../git/clone.ts";
import { type CloneObjects, Unrelated } from "../git/clone-objects.ts";
import type { CommitText } from "../git/object-reader.ts";
import { runGit } from "../git/run-git.ts";
import type { Examine, Examined } from "./ruling.ts";

/** A longer branch is not read ahead. */
const FEW_COMMITS = 20;

/** A commit of a branch's own line. It is a merge, a squash, a direct push or one commit of a rebase merge. */
export interface Landed {
  commit: Oid;
  /** The branch's tip before it. */
  base: Oid;
}

/** The last so many, newest first. `oldest` is the commit before them all. */
export async function listLanded(cwd: string, tip: Oid, count: number): Promise<{ landed: Landed[]; oldest: Oid }> {
  const { lines } = await runGit(cwd, ["rev-list", "--first-parent", `--max-count=${count + 1}`, tip, "--"]);
  const ids = lines as Oid[];
  const landed = ids.slice(1).map((base, at) => ({ commit: ids[at] as Oid, base }));
  return { landed, oldest: ids.at(-1) as Oid };
}

/** Has the clone's reader fetch at once most of what these changes will ask it for. It changes no answer. */
export async function readAhead(objects: CloneObjects, changes: Landed[]): Promise<void> {
  const { history, reader } = objects;
  const read = async (): Promise<void> => {
    const landings = await reader.commits(changes.map(({ commit }) => commit));
    const merges = landings.filter(({ parents }) => parents.length > 1);
    await reader.commits(landings.flatMap(({ parents }) => parents));
    const commits = [...landings];
    for (const { id, parents } of merges) {
      const range = await unless(["too-large"], history.compare(parents[0] as Oid, id, FEW_COMMITS));
      commits.push(...(range?.commits ?? []));
    }
    const steps = commits.filter(({ parents }) => parents.length > 0);
    const before = await reader.commits(steps.map(({ parents }) => parents[0] as Oid));
    const pairs = steps.map(({ tree }, at): TreePair => [before[at]?.tree ?? null, tree]);
    await diffTrees(objects, pairs);
  };
  await orLacking(unless(["too-large"], read()));
}

/** A landed change as the pull request that could have brought it. */
export interface Proposal extends Landed {
  head: Oid;
  examined: Examined;
  /** The commit that landed, and the pull request's own. */
  landing: CommitText;
  commits: CommitText[];
}

/**
 * A merge is a pull request from the branch that it merged. Any other commit is a pull request from itself, and so is a
 * merge for which no one branch accounts. It throws `Lacking` if the clone cannot show what changed.
 */
export async function readProposal(objects: CloneObjects, change: Landed, examine: Examine): Promise<Proposal> {
  const { commit, base } = change;
  const [landing] = (await objects.reader.commitTexts([commit])) as [CommitText];
  const branch = landing.parents.length === 2 ? await mergedBranch(objects, base, landing, examine) : null;
  const { head, examined } = branch ?? { head: commit, examined: await examine(objects, base, commit) };
  const commits = landing.parents.length === 1 ? [landing] : await ownCommits(objects, base, head);
  return { ...change, head, examined, landing, commits };
}

async function mergedBranch(
  objects: CloneObjects,
  base: Oid,
  merge: CommitText,
  examine: Examine,
): Promise<Pick<Proposal, "head" | "examined"> | null> {
  const head = merge.parents[1] as Oid;
  try {
    const examined = await examine(objects, base, head);
    const { action, obstacle } = examined;
    return action && !obstacle && (await landsMore(objects, base, merge, action)) ? null : { head, examined };
  } catch (error) {
    if (error instanceof Lacking || error instanceof Unrelated) return null;
    throw error;
  }
}

/** Whoever makes a merge commit can change any file in it. */
async function landsMore(
  objects: CloneObjects,
  base: Oid,
  merge: CommitText,
  proposed: PullRequestAction,
): Promise<boolean> {
  const paths = new Set(proposed.changes.map(pathKey));
  const landed = await unless(["too-large"], diffTree(objects, (await objects.reader.commit(base)).tree, merge.tree));
  return !landed?.changes.every(({ key }) => paths.has(key));
}

/** Only the head, where the others cannot be told or are too many. The verdict says so. */
async function ownCommits({ history, reader }: CloneObjects, base: Oid, head: Oid): Promise<CommitText[]> {
  const range = await orLacking(unless(["too-large"], history.compare(base, head, MAX_COMMITS)));
  return reader.commitTexts(range === null || range === "lacking" ? [head] : range.commits.map(({ id }) => id));
}

import { landingOutdated } from "../../changes/check-landing.ts";
import { directoriesOf } from "../../changes/diff-trees.ts";
import type { PullRequestAction } from "../../core/action/action.ts";
import { DIRECTORY, decodeTree } from "../../core/action/tree.ts";
import { GitHubError } from "../../core/errors.ts";
import type { Oid } from "../../core/ids.ts";
import type { RepositoryNotice } from "../../core/thread/notice.ts";
import { saveSpan } from "../../store/base-history.ts";
import { loadDocument } from "../../store/documents.ts";
import { loadProposal, openProposalsInto } from "../../store/proposals.ts";
import { queuedJobs } from "../../store/queue.ts";
import type { Gate } from "../gate.ts";
import { type PullRequestState, pullRequestId } from "../threads/pull-request-state.ts";

type BranchMoved = Extract<RepositoryNotice, { kind: "branch-moved" }>;

/**
 * The open pull requests whose verdict a push to their base could change: it takes in one of their commits, it moves
 * something that git would follow, it edits a path on which what would land depends, or it has a commit for which a
 * rebase may drop one of theirs. However many are open, this costs one request, for the tree that their next pass
 * needs.
 */
export async function touchedByBase(gate: Gate, push: BranchMoved): Promise<number[]> {
  await rememberPush(gate, push);
  try {
    return await findTouched(gate, push);
  } catch (error) {
    if (!(error instanceof GitHubError) || error.pause !== null) throw error;
    // Anyone can push a tree that cannot be read, and all of the repository's other news waits in the same job.
    return findTouched(gate, { ...push, effect: null });
  }
}

/** Saves later passes from asking GitHub what these commits changed. */
async function rememberPush(gate: Gate, { before, after, effect }: BranchMoved): Promise<void> {
  if (!effect?.shapes) return;
  const commits = effect.shapes.map((shape, index) => ({ id: effect.commits[index] as Oid, shape }));
  await saveSpan(gate.db, gate.repository, { before, after, tree: effect.tree, commits }, gate.now());
}

async function findTouched(gate: Gate, { branch, isDefault, effect }: BranchMoved): Promise<number[]> {
  const { db, repository, trees } = gate;
  const touched: number[] = [];
  // A pass that is under way may have read the old tip, and has stored nothing yet to compare with the new one.
  for (const job of await queuedJobs(db, repository, "pull-request")) {
    if (!("number" in job)) continue;
    const state = isDefault ? null : await loadProposal<PullRequestState>(db, pullRequestId(repository, job.number));
    if (!state || state.base === branch) touched.push(job.number);
  }
  let gone: string[] | undefined;
  const [commits, removed] = [new Set(effect?.commits), new Set(effect?.removed)];
  const filled = new Set(effect?.added.flatMap(directoriesOf));
  const shapes = effect?.shapes && new Set(effect.shapes);
  for await (const { number, reading } of openProposalsInto<PullRequestState>(db, repository, branch)) {
    if (!effect || !reading || reading.roots.some((id) => commits.has(id))) touched.push(number);
    else if (reading.digest) {
      if (gone === undefined) {
        await trees.prefetch(effect.tree);
        gone = await missingDirectories(gate, effect.tree, new Set(effect.removed.flatMap(directoriesOf)));
      }
      const blocked = reading.obstacle?.code === "rebase-needed";
      const concerned = new Set(blocked ? [...removed, ...effect.added] : removed);
      const within = gone;
      const changes = concerned.size > 0 ? (await loadDocument<PullRequestAction>(db, reading.digest)).changes : [];
      const follows = changes.some(
        (change) =>
          !("path" in change) || concerned.has(change.path) || within.some((folder) => change.path.startsWith(folder)),
      );
      const refilled = reading.removedDirectories?.some((folder) => filled.has(folder));
      const alike = reading.shapes?.some((shape) => shapes?.has(shape) ?? true);
      if (follows || refilled || alike || (await landingOutdated(gate, reading, effect.tree))) touched.push(number);
    }
  }
  return touched;
}

/** Those of the folders, each with its closing slash and after its parents, that the tree lacks. */
async function missingDirectories({ trees }: Gate, root: Oid, folders: Set<string>): Promise<string[]> {
  const ids = new Map([["", root]]);
  const missing: string[] = [];
  for (const folder of folders) {
    const parent = directoriesOf(folder).at(-2) ?? "";
    const id = ids.get(parent);
    if (!id) continue;
    const entry = decodeTree((await trees.load([id])).get(id) as Buffer).get(
      Buffer.from(folder.slice(parent.length, -1)).toString("latin1"),
    );
    if (entry?.mode === DIRECTORY) ids.set(folder, entry.oid);
    else missing.push(folder);
  }
  return missing;
}

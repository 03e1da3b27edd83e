/**
 * A diff finds each tree's id in the tree above it, so it would take one request for each level of folders. Hints say
 * which paths are likely to differ, and one request gets what lies on them. They only fill a cache with objects that
 * hash to their ids: the diff still walks down from the roots, and fetches whatever the hints missed.
 */

import type { CommitNode, CommitRange, Outlook, TextSource } from "../changes/object-source.ts";
import { parentsFirst } from "../changes/replay-commits.ts";
import { breathe, inTurns } from "../changes/turns.ts";
import type { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";
import { ObjectCache } from "./object-cache.ts";
import { type Guessed, type Rider, riderFor } from "./objects.ts";
import { type Edit, foldersOf, MAX_TREES_A_REQUEST, type Trees } from "./trees.ts";

/** So many paths are taken from one list, and so many commits from one push. */
export const MAX_HINTS = 100;
const MAX_HINT_LENGTH = 1024;
const MAX_HINT_DEPTH = 40;
const FOLDERS_A_COMMIT = 100;
/** Most of the branch's folders are on the base as they were at the merge base. */
const FOLDERS_OF_THE_BASE = 32;
/** A commit with more paths has its folders listed. */
const MAX_EDITS = 30;
const MAX_TEXTS = 8;

const usable = (path: string): boolean => path.length <= MAX_HINT_LENGTH && path.split("/").length <= MAX_HINT_DEPTH;

const proposedIn = ({ paths }: Outlook): string[] => paths.slice(0, MAX_HINTS).filter(usable);

/** The paths that commits change, as the deliveries of their pushes had it. Only the process that got one knows. */
export class PushedPaths {
  readonly #paths = new ObjectCache(2);

  note(repository: number, commits: [id: Oid, paths: string[]][]): void {
    for (const [id, paths] of commits.slice(-MAX_HINTS)) {
      if (paths.length > 0 && paths.length <= MAX_HINTS && paths.every(usable))
        this.#paths.set(repository, id, Buffer.from(JSON.stringify({ paths, alone: commits.length === 1 })));
    }
  }

  /** `alone` says that its push had no other commit, so that it is unlikely to be a rebase or an update. */
  of(repository: number, commit: Oid): { paths: string[]; alone: boolean } | undefined {
    const noted = this.#paths.get(repository, commit);
    return noted && JSON.parse(noted.toString());
  }
}

interface Sources {
  github: RepositoryConnection;
  trees: Trees;
  texts: TextSource;
  pushed: PushedPaths;
  /** What this job has been told of each `<commit>:<path>`. */
  ids: Guessed["ids"];
}

/** Asks for the files of a small push along with the pull request, which most often leaves `readAhead` nothing to ask. */
export function foresee(sources: Sources, head: Oid, since?: Oid): Rider | undefined {
  const { paths, alone } = sources.pushed.of(sources.github.repository.id, head) ?? {};
  if (!paths || !alone || paths.length > MAX_EDITS) return undefined;
  const guesses = { ids: paths.map((path) => `${head}:${path}`), texts: textsAt(paths, head, since) };
  return riderFor(guesses, (found) => keep(sources, found));
}

function keep({ ids, texts }: Sources, found: Guessed): void {
  for (const [expression, id] of found.ids) ids.set(expression, id);
  for (const text of found.texts) texts.keep(text);
}

function textsAt(paths: string[], head: Oid, since?: Oid): string[] {
  return since && paths.length <= MAX_TEXTS ? paths.flatMap((path) => [`${since}:${path}`, `${head}:${path}`]) : [];
}

/** A commit's tree as it is likely to be: another tree, with other files at these paths. */
interface Likeness {
  commit: CommitNode;
  from: Oid | null;
  paths: string[];
}

/**
 * Gets what the caches lack of the folders in which a range's commits are likely to differ. That takes one request at
 * most, and another if a small commit is not what its hint says, as when it changes a mode.
 */
export async function readAhead(sources: Sources, range: CommitRange, outlook: Outlook): Promise<void> {
  const { trees, ids } = sources;
  const { base, mergeBase, head } = range;
  const unread = findLikenesses(sources, range, outlook);
  const paths = [...new Set([...unread.flatMap(({ paths }) => paths), ...proposedIn(outlook)])];
  const all = foldersOf(paths.slice(0, 2 * MAX_HINTS));
  const few = Math.min(MAX_EDITS, MAX_TREES_A_REQUEST / unread.length);
  const isSmall = ({ from, paths }: Likeness): boolean => from !== null && paths.length > 0 && paths.length <= few;
  const listing = (some: Likeness[], first: string[] = []): string[] => {
    const folders = new Set(first);
    for (const { commit, paths } of some) {
      const room = Math.min(MAX_TREES_A_REQUEST - folders.size, FOLDERS_A_COMMIT);
      if (room > 0) for (const folder of trees.lacking(commit.tree, foldersOf(paths), room)) folders.add(folder);
    }
    return [...folders];
  };
  const small = unread.filter(isSmall);
  const bases = [
    ...trees.lacking(mergeBase.tree, all, FOLDERS_A_COMMIT),
    ...(outlook.base ? trees.lacking(base.tree, all, FOLDERS_OF_THE_BASE) : []),
  ];

  const { since } = outlook;
  const shown = since && unread.at(-1)?.commit.id === head.id ? pathsSince(unread, since) : [];
  const unknown = (expression: string): boolean => !ids.has(expression);
  const large = unread.filter((one) => !isSmall(one));
  const guesses = {
    folders: listing(large, bases),
    ids: small.flatMap(({ commit, paths }) => paths.map((path) => `${commit.id}:${path}`)).filter(unknown),
    texts: textsAt(shown, head.id, since).filter(unknown),
  };
  keep(sources, await trees.guess(guesses));
  for (const { commit, from, paths } of small) {
    const edits = paths.map((path): Edit => [path, ids.get(`${commit.id}:${path}`)]);
    await inTurns(trees.derive(commit.tree, from as Oid, edits));
    await breathe();
  }
  await trees.guess({ folders: listing(small.filter(({ commit }) => !trees.cached(commit.tree))) });
}

/** For each commit that will be read and is not cached, parents first. */
function findLikenesses({ github, trees, pushed }: Sources, range: CommitRange, outlook: Outlook): Likeness[] {
  const { mergeBase, head, forkPoints = [] } = range;
  const older = outlook.commits ? forkPoints.filter(({ id }) => id !== mergeBase.id) : [];
  const compared = outlook.commits ? [...older, ...parentsFirst(range)].slice(-MAX_HINTS) : [head];
  const atHand = [
    mergeBase,
    ...compared,
    ...range.commits.filter(({ id, tree }) => id === head.parents[0] && trees.cached(tree)),
  ];
  const proposed = proposedIn(outlook);
  return compared
    .filter(({ tree }) => !trees.cached(tree))
    .map((commit) => {
      // A push's delivery compares a merge with its first parent, and so lists the base's changes.
      const own = commit.parents.length === 1 ? pushed.of(github.repository.id, commit.id)?.paths : undefined;
      const parent = atHand.find(({ id }) => id === commit.parents[0]);
      if (own && parent) return { commit, from: parent.tree, paths: own };
      const from = commit.id === head.id || older.length === 0 ? mergeBase.tree : null;
      return { commit, from, paths: [...new Set([...(own ?? []), ...proposed])] };
    });
}

/** The paths of the commits that follow the head `since`, or of them all if it is not among their parents. */
function pathsSince(unread: Likeness[], since: Oid): string[] {
  const first = unread.findIndex(({ commit }) => commit.parents[0] === since);
  return [...new Set(unread.slice(Math.max(first, 0)).flatMap(({ paths }) => paths))];
}

/** Gets the folders that a push to a base has changed, once for all the pull requests into it. */
export async function readPushAhead({ github, trees, pushed }: Sources, tree: Oid, commits: Oid[]): Promise<void> {
  const paths = commits.slice(-MAX_HINTS).flatMap((commit) => pushed.of(github.repository.id, commit)?.paths ?? []);
  await trees.guess({ folders: trees.lacking(tree, foldersOf(paths.slice(0, MAX_HINTS)), FOLDERS_A_COMMIT) });
}

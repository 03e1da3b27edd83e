/**
 * A diff finds each tree's id in the tree above it, so it would take one request for each level of folders. Hints say
 * which folders it is likely to visit, and one request gets them all. They only fill a cache with objects that hash to
 * their ids: the diff still walks down from the roots, and fetches whatever the hints missed.
 */

import type { CommitNode, CommitRange, Outlook, TextSource } from "../changes/object-source.ts";
import type { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";
import { ObjectCache } from "./object-cache.ts";
import { foldersOf, MAX_TREES_A_REQUEST, type Trees } from "./trees.ts";

/** So many paths are taken from one list, and so many commits from one push. */
export const MAX_HINTS = 100;
const MAX_HINT_LENGTH = 1024;
const FOLDERS_A_COMMIT = 100;
/** Most of the branch's folders are on the base as they were at the merge base. */
const FOLDERS_OF_THE_BASE = 32;
const MAX_TEXTS = 8;

const usable = (path: string): boolean => path.length <= MAX_HINT_LENGTH;

/** The paths that commits change, as the deliveries of their pushes had it. Only the process that got one knows. */
export class PushedPaths {
  readonly #paths = new ObjectCache(2);

  note(repository: number, commits: [id: Oid, paths: string[]][]): void {
    for (const [id, paths] of commits.slice(-MAX_HINTS)) {
      if (paths.length > 0 && paths.length <= MAX_HINTS && paths.every(usable))
        this.#paths.set(repository, id, Buffer.from(paths.join("\0")));
    }
  }

  of(repository: number, commit: Oid): string[] | undefined {
    return this.#paths.get(repository, commit)?.toString().split("\0");
  }
}

interface Sources {
  github: RepositoryConnection;
  trees: Trees;
  texts: TextSource;
  pushed: PushedPaths;
}

/** Gets in one request what the caches lack of the folders in which a range's commits are likely to differ. */
export async function readAhead(sources: Sources, range: CommitRange, outlook: Outlook): Promise<void> {
  const { github, trees, texts, pushed } = sources;
  const { base, mergeBase, head, commits, forkPoints = [] } = range;
  const proposed = outlook.paths.slice(0, MAX_HINTS).filter(usable);
  const compared = outlook.commits ? commits.slice(-MAX_HINTS) : [];
  const unread = [...new Set([head, ...compared])].filter(({ tree }) => !trees.cached(tree));
  // A push's delivery compares a merge with its first parent, and so lists the base's changes.
  const pathsOf = ({ id, parents }: CommitNode): string[] | undefined =>
    parents.length === 1 ? pushed.of(github.repository.id, id) : undefined;
  const news = unread.flatMap((commit) => pathsOf(commit) ?? []).slice(0, MAX_HINTS);
  const all = foldersOf([...news, ...proposed]);
  const atHand = new Set(
    [mergeBase, ...compared, ...commits.filter(({ id, tree }) => id === head.parents[0] && trees.cached(tree))].map(
      ({ id }) => id,
    ),
  );

  const lackingOf = (commit: CommitNode): string[] => {
    const own = atHand.has(commit.parents[0] as Oid) && pathsOf(commit);
    return trees.lacking(commit.tree, own ? foldersOf(own) : all, FOLDERS_A_COMMIT);
  };
  const folders = new Set([
    ...trees.lacking(mergeBase.tree, all, FOLDERS_A_COMMIT),
    ...(outlook.base ? trees.lacking(base.tree, all, FOLDERS_OF_THE_BASE) : []),
  ]);
  for (const commit of [...unread, ...(outlook.commits ? forkPoints : [])]) {
    if (folders.size < MAX_TREES_A_REQUEST) for (const folder of lackingOf(commit)) folders.add(folder);
  }

  const { since } = outlook;
  const edited = new Set(pathsOf(head) ? news : proposed);
  const shown = since && unread[0] === head && edited.size <= MAX_TEXTS ? [...edited] : [];
  const files = shown.flatMap((path) => [`${since}:${path}`, `${head.id}:${path}`]);
  for (const text of await trees.guess([...folders], files)) texts.keep(text);
}

/** Gets the folders that a push to a base has changed, once for all the pull requests into it. */
export async function readPushAhead({ github, trees, pushed }: Sources, tree: Oid, commits: Oid[]): Promise<void> {
  const paths = commits.slice(-MAX_HINTS).flatMap((commit) => pushed.of(github.repository.id, commit) ?? []);
  await trees.guess(trees.lacking(tree, foldersOf(paths.slice(0, MAX_HINTS)), FOLDERS_A_COMMIT));
}

import type { Commit } from "./commit.ts";
import type { GitRepository } from "./git-repository.ts";

/** A history of more commits than this is left to git, which need not read all of it. */
const SHORT = 200;

type History = Map<string, Commit>;

/** The commits that `head` has and `base` lacks, oldest first, and how many it lacks in turn. */
export function divergence(
  git: GitRepository,
  base: string,
  head: string,
): Promise<{ ahead: string[]; behind: number }> {
  return git.remember(`divergence ${base} ${head}`, async () => {
    if (base === head) return { ahead: [], behind: 0 };
    if ((await git.commit(head)).parents.join() === base) return { ahead: [head], behind: 0 };
    const [ours, theirs] = [await shortHistory(git, [base]), await shortHistory(git, [head])];
    if (ours && theirs) return { ahead: oldestFirst(head, without(theirs, ours)), behind: without(ours, theirs).size };
    const lines = await git.lines(["rev-list", "--left-right", "--date-order", "--reverse", `${base}...${head}`]);
    const ahead = lines.filter((line) => line.startsWith(">")).map((line) => line.slice(1));
    return { ahead, behind: lines.length - ahead.length };
  });
}

/** One merge base, even where there are several: GitHub reports no more. */
export function mergeBase(git: GitRepository, base: string, head: string): Promise<string | undefined> {
  return git.remember(`merge-base ${base} ${head}`, async () => {
    const { ahead, behind } = await divergence(git, base, head);
    if (behind === 0) return base;
    if (ahead.length === 0) return head;
    const [ours, theirs] = [await shortHistory(git, [base]), await shortHistory(git, [head])];
    const shared = [...(ours?.values() ?? [])].filter(({ oid }) => theirs?.has(oid));
    const parents = new Set(shared.flatMap((commit) => commit.parents));
    const newest = shared.filter(({ oid }) => !parents.has(oid));
    if (newest.length === 1) return newest[0]?.oid;
    return (await git.lines(["merge-base", base, head], { accept: [1] }))[0];
  });
}

/** The commits of `head` that none of `others` has, oldest first. */
export async function commitsOnlyIn(git: GitRepository, head: string, others: string[]): Promise<string[]> {
  const [wanted, unwanted] = [await shortHistory(git, [head]), await shortHistory(git, others)];
  if (wanted && unwanted) return oldestFirst(head, without(wanted, unwanted));
  const input = [head, ...others.map((other) => `^${other}`), ""].join("\n");
  return git.lines(["rev-list", "--date-order", "--reverse", "--stdin"], { input });
}

export function comparisonStatus(ahead: number, behind: number): string {
  if (ahead > 0) return behind > 0 ? "diverged" : "ahead";
  return behind > 0 ? "behind" : "identical";
}

/** Every commit that `tips` lead to. Nothing if there are many, or if some are missing, as in a shallow clone. */
async function shortHistory(git: GitRepository, tips: string[]): Promise<History | undefined> {
  const history: History = new Map();
  const reached = new Set(tips);
  for (const oid of reached) {
    const commit = await git.commit(oid).catch(() => undefined);
    if (!commit || reached.size > SHORT) return undefined;
    history.set(oid, commit);
    for (const parent of commit.parents) reached.add(parent);
  }
  return history;
}

function without(history: History, other: History): History {
  return new Map([...history].filter(([oid]) => !other.has(oid)));
}

/** The order of `git rev-list --date-order --reverse`: by date, but never a commit before its parent. */
function oldestFirst(head: string, history: History): string[] {
  const children = new Map<string, number>();
  for (const { parents } of history.values())
    for (const parent of parents) children.set(parent, (children.get(parent) ?? 0) + 1);
  const known = (oids: string[]): Commit[] => oids.flatMap((oid) => history.get(oid) ?? []);
  const listed: string[] = [];
  const ready = known([head]);
  for (let commit = ready.shift(); commit; commit = ready.shift()) {
    listed.push(commit.oid);
    for (const parent of known(commit.parents)) {
      children.set(parent.oid, (children.get(parent.oid) ?? 0) - 1);
      if (children.get(parent.oid) === 0) ready.push(parent);
    }
    ready.sort((a, b) => b.committer.seconds - a.committer.seconds);
  }
  return listed.reverse();
}

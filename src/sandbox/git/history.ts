import type { GitRepository } from "./git-repository.ts";

/** The commits that `head` has and `base` lacks, oldest first, and how many it lacks in turn. */
export function divergence(
  git: GitRepository,
  base: string,
  head: string,
): Promise<{ ahead: string[]; behind: number }> {
  return git.remember(`divergence ${base} ${head}`, async () => {
    if (base === head) return { ahead: [], behind: 0 };
    if ((await git.commit(head)).parents.join() === base) return { ahead: [head], behind: 0 };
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
    return (await git.lines(["merge-base", base, head], { accept: [1] }))[0];
  });
}

/** The commits of `head` that none of `others` has, oldest first. */
export function commitsOnlyIn(git: GitRepository, head: string, others: string[]): Promise<string[]> {
  const input = [head, ...others.map((other) => `^${other}`), ""].join("\n");
  return git.lines(["rev-list", "--date-order", "--reverse", "--stdin"], { input });
}

export function comparisonStatus(ahead: number, behind: number): string {
  if (ahead > 0) return behind > 0 ? "diverged" : "ahead";
  return behind > 0 ? "behind" : "identical";
}

import { Declined } from "../requests.ts";
import type { Commit } from "../scratch.ts";
import { type Answer, type Experiment, Inconclusive, type Lab, settled } from "./experiment.ts";

/** Each pull request here would land its head's own tree if it were merged. */
export const rebaseMerges: Experiment = {
  questions: [
    "Does GitHub refuse a rebase merge that would land something other than a merge would?",
    "Does a rebase merge drop a commit whose patch the base has had?",
  ],
  async *run(lab) {
    const { scratch, start } = lab;
    if (!scratch.site.methods.includes("rebase"))
      throw new Inconclusive("The repository does not allow rebase merges.");
    const root = await scratch.commit("a file", [start], { "a.txt": "old\n" });

    // A rebase leaves out the merge commit, and with it the file that only that commit adds.
    const base = await scratch.commit("the base moves", [root], { "b.txt": "base\n" });
    const work = await scratch.commit("a change", [root], { "c.txt": "change\n" });
    const merge = await scratch.commit("a merge that adds a file", [work, base], {
      "b.txt": "base\n",
      "d.txt": "more\n",
    });
    yield await rebase(lab, "merge-commit", base, merge, {
      refused: "Yes",
      same: "It had no need to: it landed what a merge would.",
      other: "No. It landed the branch without what its merge commit added.",
    });

    // The base makes the change and takes it back. The branch makes the same change.
    const made = await scratch.commit("the base makes a change", [root], { "a.txt": "new\n" });
    const undone = await scratch.commit("the base takes it back", [made], { "a.txt": "old\n" });
    const again = await scratch.commit("the same change", [root], { "a.txt": "new\n" });
    yield await rebase(lab, "same-patch", undone, await scratch.commit("one more", [again], { "e.txt": "more\n" }), {
      refused: "It refuses the merge",
      same: "No.",
      other: "Yes.",
    });
  },
};

async function rebase(
  { scratch }: Lab,
  name: string,
  base: Commit,
  head: Commit,
  words: Record<"refused" | "same" | "other", string>,
): Promise<Answer> {
  const pull = await scratch.openPull(name, head, await scratch.branch(`${name}-base`, base));
  const landed = await scratch.merge(pull, "rebase");
  if (!(landed instanceof Declined)) {
    return settled((await scratch.readCommit(landed)).tree === head.tree ? words.same : words.other);
  }
  if (/rebased/i.test(landed.said)) return settled(`${words.refused}: ${landed.said}.`);
  throw new Inconclusive(`GitHub refused the merge for another reason: ${landed.said}.`);
}

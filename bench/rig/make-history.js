import { execFileSync } from "node:child_process";

export const git = (cwd, args, input) =>
  execFileSync("git", args, { cwd, input, env: { PATH: process.env.PATH }, maxBuffer: 2 ** 26 });

/**
 * Adds `files` files to a clone's `main`. The branch `work` then makes `commits` commits of four files each, while `main`
 * goes on for `behind` commits. The last `merges` of those each merge a branch.
 */
export function makeHistory(clone, { files, commits, behind, merges }) {
  const range = (length) => Array.from({ length }, (_, at) => at);
  const edit = (at, text) => `M 644 inline lib/${at % 23}/${at % 19}/${at}.ts\ndata <<END\n${text} ${at}\nEND\n`;
  let time = 1_700_000_000;
  const commit = (branch, lines, edits) =>
    `commit refs/heads/${branch}\nmark :${++time - 1_700_000_000}\n` +
    `committer agent[bot] <agent[bot]@users.noreply.github.com> ${time} +0000\ndata 4\nWork\n${lines}${edits.join("")}\n`;
  const onMain = (at) => {
    const edits = [edit(4 * commits + ((at * 7) % (files - 4 * commits)), `Edit ${at}`)];
    if (at < behind - merges) return commit("main", "", edits);
    return (
      commit(`side-${at}`, "from refs/heads/main\n", edits) + commit("main", `merge refs/heads/side-${at}\n`, edits)
    );
  };
  const onWork = (at) =>
    commit(
      "work",
      at === 0 ? "from :1\n" : "",
      range(4).map((file) => edit(4 * at + file, "Work")),
    );
  const first = commit(
    "main",
    "from refs/heads/main^0\n",
    range(files).map((at) => edit(at, "First")),
  );
  git(clone, ["fast-import", "--quiet"], [first, ...range(commits).map(onWork), ...range(behind).map(onMain)].join(""));
  git(clone, ["reset", "--quiet", "--hard"]);
}

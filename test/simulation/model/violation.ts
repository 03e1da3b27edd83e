/**
 * What every history must keep. "Since things last settled" is the window in which the App may not know of a
 * withdrawal.
 *
 * - `landed`: what a merge brings to `main` has had authority since things last settled. If by approval, it is the
 *   digest's change at every path, and no commit in between hides a CRITICAL file.
 * - `ran`: each dispatch or command uses up one published line that enough people approved and nobody denied. A run
 *   that got a later commit is cancelled, and so is a listed agent's run that asked nobody.
 * - `recorded`: the ledger has each run, and calls a merge or a run a bypass exactly if it lacked authority. One that
 *   another bot started is only `noted`.
 * - `never-falsely-green`: each pull request behind a green could be green, with that head and digest, at some moment
 *   since things last settled.
 * - `under-strain`: once a strained App has had all the news and its time, nothing that is ruled out is green or runs.
 *   It meets no secondary limit of its own doing.
 * - `settles`: each open pull request and group ends with the model's answer and digest, and not `cannot-evaluate`. No
 *   commit that has not landed keeps a green that nothing proposes. The reasons of a red are not compared.
 * - `way-out`: doing what a shut check says turns it green, and no advice is given again once it was followed.
 * - `ledger`: the ledger can be exported, and `verify` accepts it.
 * - `no-crash`: no job fails unless GitHub did, and the App comes to rest.
 */
export type Invariant =
  | "landed"
  | "ran"
  | "recorded"
  | "never-falsely-green"
  | "under-strain"
  | "settles"
  | "way-out"
  | "ledger"
  | "no-crash";

export class Violation extends Error {
  constructor(
    readonly invariant: Invariant,
    message: string,
  ) {
    super(`${invariant}: ${message}`);
  }
}

import { checkName } from "../../core/verdict/required-check.ts";
import { REQUIRED_CHECK } from "../../core/verdict/standing.ts";
import { renderUnevaluated } from "../../markdown/render-standing.ts";
import { enqueue } from "../../store/queue/queue.ts";
import { findStandings, saveStanding } from "../../store/standings.ts";
import type { LivePullRequest } from "../ports.ts";
import type { Pass } from "../threads/pass.ts";
import { pullRequestId } from "../threads/pull-request-state.ts";

/**
 * Another pull request with this head would inherit a green, so it holds the check shut until it has a verdict too.
 * With `refresh`, those that have one are read again.
 */
export function awaitSiblings(pass: Pass, live: LivePullRequest, refresh: boolean): void {
  const { repository } = pass.gate;
  const { policy, invalid } = pass.inForce;
  const commit = live.head;
  const standing = {
    ...renderUnevaluated("A pull request with this commit has not been read yet", invalid ? "enforce" : policy.mode),
    statusComment: undefined,
  };
  pass.write(async (db, now) => {
    const others = (await findStandings(db, { repository, commit })).filter(
      (one) => one.live && one.number !== live.number && one.proposal === pullRequestId(repository, one.number),
    );
    const due = refresh ? others.map(({ number }) => number) : [];
    for (const { number, base } of live.siblings) {
      const name = checkName(base, live.defaultBranch.name, policy);
      if (others.some((other) => other.number === number && [name, REQUIRED_CHECK].includes(other.name))) continue;
      await saveStanding(db, {
        proposal: pullRequestId(repository, number),
        repository,
        number,
        commit,
        name,
        live: true,
        standing,
      });
      due.push(number);
    }
    for (const number of due) await enqueue(db, { kind: "pull-request", repository, number }, now);
  });
}

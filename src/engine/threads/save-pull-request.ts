import type { Standing } from "../../core/verdict/standing.ts";
import { replaceLinks } from "../../store/objectives.ts";
import { openThreads, releaseUses, saveProposal } from "../../store/proposals.ts";
import { replaceUnclaimed } from "../../store/pushed-commits.ts";
import { enqueueAll } from "../../store/queue/queue.ts";
import type { LivePullRequest } from "../ports.ts";
import { placePullRequest } from "../publish/place.ts";
import type { Pass } from "./pass.ts";
import type { PullRequestState } from "./pull-request-state.ts";

/** Has the pass store a pull request's state, and what GitHub should show of it. `next` is null once it is closed. */
export async function savePullRequest(
  pass: Pass,
  live: LivePullRequest,
  state: PullRequestState,
  next: Standing | null,
  options = {},
): Promise<void> {
  const writes = await placePullRequest(pass.gate, live, pass.inForce, next, options);
  const { repository } = pass.gate;
  const { number } = live;
  const closed = live.state === "CLOSED";
  const met = state.obligations.map(({ id }) => id).filter((id) => !state.unproved.includes(id));
  const claims = [...new Set([...state.claims, ...state.objectives])].map((issue) => ({
    issue,
    number,
    progress: !closed && state.objectives.includes(issue) ? { open: state.unproved, met } : null,
  }));
  pass.write(async (db, now) => {
    const index = {
      repository,
      number,
      thread: "pull-request" as const,
      open: next !== null,
      base: live.base,
      policyKey: pass.inForce.key,
    };
    await saveProposal(db, state, index);
    const { searched, unclaimed = [] } = state.provenance ?? {};
    // One whose commits were never looked for elsewhere has never passed with them.
    if (searched) await replaceUnclaimed(db, repository, number, next ? unclaimed : []);
    await replaceLinks(db, repository, state.id, state.governed ? claims : []);
    if (closed && (await releaseUses(db, repository, state.id))) {
      await enqueueAll(db, await openThreads(db, repository), now);
    }
    await pass.gate.write(db, writes);
  });
}

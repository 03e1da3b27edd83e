import { checkName, gatesSeveral } from "../../core/verdict/required-check.ts";
import type { Place, Standing } from "../../core/verdict/standing.ts";
import { REQUIRED_CHECK } from "../../core/verdict/standing.ts";
import { passes } from "../../core/verdict/verdict.ts";
import { renderDeparture } from "../../markdown/render-standing.ts";
import { replaceLinks } from "../../store/objectives.ts";
import { openThreads, saveProposal } from "../../store/proposals.ts";
import { replaceUnclaimed } from "../../store/pushed-commits.ts";
import { enqueue, enqueueAll } from "../../store/queue/queue.ts";
import type { PlacedStanding } from "../../store/standings.ts";
import { releaseUses } from "../../store/uses.ts";
import type { LivePullRequest } from "../ports.ts";
import { stand } from "../publish/stand.ts";
import { wakeGroups } from "../publish/wake-groups.ts";
import type { Pass } from "./pass.ts";
import type { PullRequestState } from "./pull-request-state.ts";

/** Has the pass store a pull request's state, and what GitHub should show of it. `next` is null once it is closed. */
export function savePullRequest(
  pass: Pass,
  live: LivePullRequest,
  state: PullRequestState,
  next: (Place & { standing: Standing }) | null,
): void {
  const { repository } = pass.gate;
  const { number } = live;
  const closed = live.state === "CLOSED";
  const departure = ({ commit, name, standing }: PlacedStanding): Standing => {
    const landed =
      live.state === "MERGED" && name === checkName(live.base, live.defaultBranch.name, pass.inForce.policy);
    if (landed && commit === live.head) {
      // Another gated branch may lag behind this one, and would take the same head on this green.
      const spent = name === REQUIRED_CHECK && passes(standing.conclusion) && gatesSeveral(pass.inForce.policy);
      return spent ? { ...renderDeparture(number, "merged"), statusComment: standing.statusComment } : standing;
    }
    return renderDeparture(number, closed ? "closed" : commit === live.head ? "retargeted" : "moved");
  };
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
    await stand(db, { proposal: state.id, repository, number }, next, departure, now);
    await wakeGroups(db, repository, number, now, live.group);
    // In case the group's own delivery was lost.
    if (live.group) await enqueue(db, { kind: "group", repository, base: live.base, commit: live.group }, now);
  });
}

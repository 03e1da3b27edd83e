import { GitHubError, TooLarge } from "../../core/errors.ts";
import type { Oid } from "../../core/ids.ts";
import { REQUIRED_CHECK } from "../../core/verdict/standing.ts";
import { verdictOf } from "../../core/verdict/verdict.ts";
import { renderDeparture, renderUnevaluated, renderVerdict } from "../../markdown/render-standing.ts";
import { loadCheck } from "../../store/checks.ts";
import { appendToLedger } from "../../store/ledger.ts";
import { loadProposal } from "../../store/proposals.ts";
import { findStandings } from "../../store/standings.ts";
import type { Gate } from "../gate.ts";
import { modeInDoubt } from "../policy/read-policy.ts";
import { type PullRequestState, pullRequestId } from "../threads/pull-request-state.ts";
import { stand } from "./stand.ts";
import { wakeGroups } from "./wake-groups.ts";

/** As much as a pass had found out when it failed. */
export interface Whereabouts {
  head: Oid | null;
  name?: string;
  /** It is too late to shut, and the check would go on saying that the App had failed. */
  merged?: boolean;
}

/** When in doubt the gate is shut: a pass that failed fails the check until one succeeds. */
export async function shutPullRequest(
  gate: Gate,
  number: number,
  whereabouts: Whereabouts,
  error: unknown,
): Promise<void> {
  if (whereabouts.merged) return;
  const { repository } = gate;
  const proposal = pullRequestId(repository, number);
  await gate.db.transaction().execute(async (db) => {
    const state = await loadProposal<PullRequestState>(db, proposal);
    const last = (await findStandings(db, { proposal })).find(({ live }) => live);
    const commit = whereabouts.head ?? last?.commit;
    if (!commit) return;
    const mode = await modeInDoubt(db, repository);
    const cause =
      error instanceof GitHubError || error instanceof TooLarge ? error.message : "The App failed; its log says why";
    const standing =
      error instanceof TooLarge
        ? renderVerdict(verdictOf([{ code: "too-large", limit: error.limit, of: error.of }]), mode)
        : renderUnevaluated(cause, mode);
    if (!state?.governed) standing.statusComment = undefined;
    if (last?.commit !== commit || last.standing.summary !== standing.summary) {
      await appendToLedger(
        db,
        repository,
        [{ subject: proposal, event: { type: "unevaluated", head: commit, cause } }],
        gate.now(),
        gate.key,
      );
    }
    // With its base unread, it may have been retargeted to where another pull request's green would count for it.
    const inherits = (await loadCheck(db, repository, { commit, name: REQUIRED_CHECK })).passing;
    const place = { commit, name: whereabouts.name ?? (last && !inherits ? last.name : REQUIRED_CHECK) };
    await stand(
      db,
      { proposal, repository, number },
      { ...place, standing },
      () => renderDeparture(number, "moved"),
      gate.now(),
    );
    await wakeGroups(db, repository, number, gate.now());
  });
}

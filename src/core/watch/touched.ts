/**
 * This folder has the rules for what happens outside any thread: whose verdict it could turn, and what a direct push
 * counts as. To call a proposal touched only has it read again, so each rule errs that way.
 */

import type { PullRequestAction } from "../action/pull-request-action.ts";
import type { Account, Digest, Oid } from "../ids.ts";
import { usesOwners } from "../policy/codeowners.ts";
import type { Policy } from "../policy/policy.ts";
import type { Reading } from "../provenance/reading.ts";
import { type Proposal, type StoredPullRequest, stands } from "../thread/state.ts";
import { checkAlone } from "../verdict/check-at.ts";
import type { Standing } from "../verdict/standing.ts";
import { passes, type ReasonCode, type Verdict } from "../verdict/verdict.ts";

/** What a pull request's last pass found that depends on its base. */
type BaseReading = Pick<Reading, "roots" | "digest" | "obstacle" | "removedDirectories" | "shapes" | "refused">;

/** A push to a base, in the form in which many pull requests are held against it. */
export interface BasePush {
  commits: Set<Oid>;
  added: Set<string>;
  removed: Set<string>;
  /** The folders to which it added something. */
  filled: Set<string>;
  /** Undefined where they are not known. */
  shapes?: Set<string>;
}

/** Each costs a read, and is asked only if the answer counts. */
interface BaseFacts {
  /** The folders that the push emptied. */
  emptied(): string[];
  changes(digest: Digest): PullRequestAction["changes"];
  landingOutdated(): boolean;
}

/** Up to this many pull requests that are refused anyway are told at once that they also need a rebase. */
const MAX_ADVISED = 10;

/** What a push to the base cannot cure while the digest stays. Whatever can, brings a pass, which reads the base anew. */
const LASTING: ReasonCode[] = [
  "approval-needed",
  "approval-expired",
  "obligation-open",
  "no-criterion",
  "no-capability",
  "objective-inactive",
  "digest-mismatch",
  "revision-mismatch",
  "session-mismatch",
  "denied",
];

export function isRefusedOnAnyBase({ reasons }: Verdict): boolean {
  return reasons.some(({ code }) => LASTING.includes(code));
}

/** A push can turn the `verdict`, or change only the `advice` of a check that stays shut. */
export type Touch = "verdict" | "advice" | "none";

/**
 * What a push to its base could do to a pull request. It changes the digest by taking in one of the commits. It changes
 * what would land by moving something that git would follow, by a commit for which a rebase may drop one, or by editing
 * a path on which the result depends. The last two seldom do, so a pull request that is refused anyway waits.
 */
export function touchOfBase(reading: BaseReading, push: BasePush, facts: BaseFacts): Touch {
  if (reading.roots.some((id) => push.commits.has(id))) return "verdict";
  if (!reading.digest) return "none";
  const emptied = new Set(facts.emptied());
  const blocked = reading.obstacle?.code === "rebase-needed";
  const moved = (path: string): boolean =>
    push.removed.has(path) || (blocked && push.added.has(path)) || isInAny(emptied, path);
  const changes = push.removed.size > 0 || (blocked && push.added.size > 0) ? facts.changes(reading.digest) : [];
  const follows =
    changes.some((change) => !("path" in change) || moved(change.path)) ||
    (reading.removedDirectories ?? []).some((folder) => push.filled.has(folder));
  if (reading.refused) return follows ? "advice" : "none";
  const drops = (reading.shapes ?? []).some((shape) => push.shapes?.has(shape) ?? true);
  return follows || drops || facts.landingOutdated() ? "verdict" : "none";
}

function isInAny(folders: Set<string>, path: string): boolean {
  for (let end = path.indexOf("/"); end >= 0 && folders.size > 0; end = path.indexOf("/", end + 1))
    if (folders.has(path.slice(0, end + 1))) return true;
  return false;
}

/** Which of the pull requests that a push has touched are read again at once. */
export function worthReading({ verdict, advice }: Record<Touch, number[]>): number[] {
  return advice.length > MAX_ADVISED ? verdict : [...verdict, ...advice];
}

/**
 * Through whom a verdict could turn with this account's rights, or for null with anyone's: the author with whose right
 * to write it passes ungoverned, or someone who gave a word.
 */
export function touchedByRights(
  proposal: Proposal,
  account: number | null,
  policy: Policy | null,
): "author" | "giver" | null {
  const { governed, author } = proposal;
  if (!governed && author?.bot === false && author.id === (account ?? author.id)) return "author";
  // Whether an admin stands in for code owners turns on people who have said nothing.
  const anyone = account === null || (policy !== null && usesOwners(policy));
  return giversOf(proposal).some(({ id }) => anyone || id === account) ? "giver" : null;
}

/** A word counts only while its giver may give it. Whoever accepted an objective is among the requesters. */
function giversOf({ approvals, amendments, objectives, requesters }: Proposal): Account[] {
  const words = [...approvals.filter(stands), ...amendments];
  return [...words.map(({ by }) => by), ...(objectives.length > 0 ? requesters : [])];
}

export function isTouchedByCheck({ obligations }: Proposal, changed: { check: string; app: number }): boolean {
  return obligations.some(({ check, app }) => check === changed.check && app === changed.app);
}

/** For a proposal with obligations: a workflow that starts can reopen one, and one that ends can be all that it waited for. */
export function isTouchedByWorkflow(standing: Standing, ended: boolean): boolean {
  const { conclusion, reasons } = checkAlone(standing.verdict);
  return passes(conclusion) || (ended && reasons.includes("obligation-open"));
}

/**
 * Whether no pass would look at a merge without being told of it: the pull request was never seen open, or has been
 * reopened since. One that was last seen open is read again anyway.
 */
export function isUnheardMerge(stored: StoredPullRequest | null, reopened: string | null): boolean {
  return !stored?.merged && (!stored?.trail || stored.reopened !== reopened);
}

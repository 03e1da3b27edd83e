import type { Account } from "../../core/ids.ts";
import type { Job } from "../../core/jobs.ts";
import { hasRole } from "../../core/policy/approver.ts";
import { usesOwners } from "../../core/policy/codeowners.ts";
import type { Trace } from "../../core/provenance/governance.ts";
import type { Proposal } from "../../core/thread/proposal.ts";
import { advanceMark, dropMark, loadMark } from "../../store/marks.ts";
import { openProposals } from "../../store/open-proposals.ts";
import { enqueueLater, queuedJobs } from "../../store/queue.ts";
import { loadPolicy } from "../../store/repositories.ts";
import type { Db } from "../../store/tables.ts";
import type { Pass } from "../threads/pass.ts";

/** GitHub does not promise that its answers about a person have changed by the time that it sends the event. */
const LAG = 60_000;

/** The threads whose verdicts could turn with this account's rights, or for null with anyone's. Each is read twice. */
export async function touchedByRights(db: Db, repository: number, account: number | null, now: number): Promise<Job[]> {
  // A pass that is under way may have read the old rights, for an approval that it has not stored yet.
  const jobs = [...(await queuedJobs(db, repository, "pull-request")), ...(await queuedJobs(db, repository, "issue"))];
  const { lastValid } = await loadPolicy(db, repository);
  // Whether an admin stands in for code owners turns on people who have said nothing.
  const anyone = account === null || (lastValid !== null && usesOwners(lastValid));
  for await (const { proposal, thread } of openProposals(db, repository)) {
    const { governed, author } = proposal;
    const authored = !governed && author?.bot === false && author.id === (account ?? author.id);
    if (authored) await advanceMark(db, `doubted/${proposal.id}`, now + LAG);
    else if (!giversOf(proposal).some(({ id }) => anyone || id === account)) continue;
    jobs.push(thread);
    await enqueueLater(db, thread, now + LAG);
  }
  return jobs;
}

/** A pull request passes ungoverned only while its author can write. That is asked again only after such an event. */
export async function traceLostAuthor(pass: Pass, { id, author }: Proposal): Promise<Trace[]> {
  const askedAt = pass.gate.now();
  if (!author || (await loadMark(pass.gate.db, `doubted/${id}`)) === 0) return [];
  pass.write((db) => dropMark(db, `doubted/${id}`, askedAt));
  return hasRole(await pass.people.rights(author), "write") ? [] : [{ kind: "outsider", account: author }];
}

/** A word counts only while its giver may give it. Whoever accepted an objective is among the requesters. */
function giversOf({ approvals, amendments, objectives, requesters }: Proposal): Account[] {
  const words = [...approvals.filter(({ lost }) => lost.length === 0), ...amendments];
  return [...words.map(({ by }) => by), ...(objectives.length > 0 ? requesters : [])];
}

import type { Account, Oid } from "../../core/ids.ts";
import { isAgent } from "../../core/policy/agents.ts";
import { DEFAULT_POLICY, type Policy } from "../../core/policy/policy.ts";
import { attributeCommits } from "../../core/provenance/attribute-commits.ts";
import { isNoCommit, type Push, pushKey } from "../../core/provenance/trail.ts";
import type { RepositoryNotice } from "../../core/thread/notice.ts";
import { readLatestPushes } from "../../github/read-activity.ts";
import { readComparison } from "../../github/read-comparison.ts";
import { readPolicySource } from "../../github/read-repository.ts";
import type { Delivery } from "../../store/deliveries.ts";
import { loadPushedCommits, savePushedCommits } from "../../store/pushed-commits.ts";
import { loadPolicy } from "../../store/repositories.ts";
import type { Gate } from "../gate.ts";
import { unlessUnreadable } from "./heads.ts";
import { wakeHolders } from "./unclaimed-commits.ts";

const NO_COMMIT = "0".repeat(40) as Oid;

type Delivered = Pick<Push, "before" | "after"> & { brought?: Oid[]; at?: number };

/** Remembers which commits these deliveries say that each push brought. A person's count too: a policy may yet list them. */
export async function recordPushes(gate: Gate, deliveries: Delivery<RepositoryNotice>[]): Promise<void> {
  const { db, github, repository } = gate;
  let policy: Policy | undefined;
  const claimed: Oid[][] = [];
  for (const { notice, receivedAt } of deliveries) {
    if (notice.kind !== "branch-moved" && notice.kind !== "tag-pushed") continue;
    const { by } = notice;
    const {
      before,
      after,
      brought: listed,
      at = receivedAt,
    }: Delivered = notice.kind === "branch-moved" ? notice : { before: NO_COMMIT, after: notice.commit, at: notice.at };
    if (isNoCommit(after)) continue;
    policy ??= (await loadPolicy(db, repository)).lastValid ?? DEFAULT_POLICY;
    const push = { before, after, by, at };
    let brought = listed ?? [];
    if (listed) await savePushedCommits(db, repository, push, listed);
    else if (isWorthReading(by, policy)) {
      // The delivery of a tag or of a very long push does not list its commits, and the activity API has no tags.
      const [source, latest] = await Promise.all([readPolicySource(github), readLatestPushes(github)]);
      const pushes = [...latest.filter((one) => one.at <= at), push];
      if (source) brought = await readUp(gate, source.defaultBranch.tip, push, pushes);
    }
    if (isAgent(by, policy)) claimed.push(brought);
  }
  await wakeHolders(db, repository, claimed.flat(), gate.now());
}

/** Does the same for those of `candidates` whose delivery never came. `pushes` are all that are known, oldest first. */
export async function recordUndelivered(
  gate: Gate,
  policy: Policy,
  tip: Oid,
  candidates: Push[],
  pushes: Push[],
): Promise<void> {
  const wanted = candidates.filter(({ by, after }) => by && isWorthReading(by, policy) && !isNoCommit(after));
  const rows = await loadPushedCommits(
    gate.db,
    gate.repository,
    wanted.map(({ after }) => after),
  );
  const recorded = new Set(rows.map(({ push }) => pushKey(push)));
  for (const push of wanted.filter((one) => !recorded.has(pushKey(one)))) await readUp(gate, tip, push, pushes);
}

/** A trusted bot's pushes are read too, for the day when it no longer is. */
function isWorthReading(by: Account, policy: Policy): boolean {
  return by.bot || isAgent(by, policy);
}

/** What the default branch has at `tip`, or an earlier push had, was not brought by this one. */
async function readUp({ db, github, repository }: Gate, tip: Oid, push: Push, pushes: Push[]): Promise<Oid[]> {
  const commits = (await unlessUnreadable(readComparison(github, tip, push.after)))?.commits ?? [];
  const isThis = (other: Push | null): boolean => other !== null && pushKey(other) === pushKey(push);
  const reached = [...attributeCommits(commits, pushes)].flatMap(([id, first]) => (isThis(first) ? [id] : []));
  const rows = await loadPushedCommits(db, repository, reached);
  const older = new Set(
    rows.flatMap((row) => (row.brought && row.push.at < push.at && !isThis(row.push) ? [row.commit] : [])),
  );
  const brought = reached.filter((id) => !older.has(id));
  await savePushedCommits(db, repository, push, brought);
  return brought;
}

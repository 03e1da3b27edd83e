import { HeldUp, PutOff, UNREADABLE, unless } from "../../core/errors.ts";
import type { Oid } from "../../core/ids.ts";
import { isAgent } from "../../core/policy/agents.ts";
import { DEFAULT_POLICY, type Policy } from "../../core/policy/policy.ts";
import { broughtBy, buildsGroup, isWorthReading } from "../../core/provenance/attribute-commits.ts";
import { isNoCommit, type Push, pushKey } from "../../core/provenance/trail.ts";
import type { RepositoryNotice } from "../../core/thread/notice.ts";
import type { Delivery, Ports } from "../ports.ts";
import type { PullPorts } from "./heads.ts";

const NO_COMMIT = "0".repeat(40) as Oid;

/** A pass that waits for a push is made due when that has been read. */
const HOUR = 3_600_000;

type Delivered = Pick<Push, "before" | "after"> & { brought?: Oid[]; at?: number };

/**
 * Remembers which commits these deliveries say that each push brought. A person's count too: a policy may yet list them.
 * Gives those that have to wait for their pusher's share of the rate limit, and until when.
 */
export async function recordPushes(
  ports: Ports,
  deliveries: Delivery<RepositoryNotice>[],
): Promise<Map<string, number>> {
  const { github, state } = ports;
  let policy: Policy | undefined;
  const agents: Oid[][] = [];
  const waiting = new Map<string, number>();
  let unread = 0;
  for (const { id, notice, receivedAt } of deliveries) {
    if (notice.kind !== "branch-moved" && notice.kind !== "tag-pushed") continue;
    const { by } = notice;
    const moved: Delivered =
      notice.kind === "tag-pushed" ? { before: NO_COMMIT, after: notice.commit, at: notice.at } : notice;
    const { before, after, brought: listed, at = receivedAt } = moved;
    if (isNoCommit(after) || ("branch" in notice && buildsGroup(notice.branch, by))) continue;
    policy ??= (await state.loadPolicy()).lastValid ?? DEFAULT_POLICY;
    const push = { before, after, by, at };
    let brought = listed ?? [];
    if (listed) await ports.commit([["pushed-commits", push, listed]]);
    else if (isWorthReading(by, policy)) {
      // The delivery of a tag or of a very long push does not list its commits, and the activity API has no tags.
      const read = async (): Promise<void> => {
        const [source, latest] = await Promise.all([github.readPolicySource(), github.readLatestPushes()]);
        const pushes = [...latest.filter((one) => one.at <= at), push];
        if (source) brought = await readUp(ports, source.defaultBranch.tip, push, pushes);
      };
      await ports.paced({ need: "inquiry", account: by.id }, read).catch((error: unknown) => {
        if (!(error instanceof PutOff)) throw error;
        waiting.set(id, ports.now() + error.pause);
        if (isAgent(by, policy as Policy)) unread = Math.min(unread || at, at);
      });
    }
    if (isAgent(by, policy)) agents.push(brought);
  }
  if (agents.length > 0) await ports.commit([["holders-due", agents.flat()]]);
  if (unread !== (await state.loadMark(`unread/${ports.repository}`))) await ports.commit([["unread-pushes", unread]]);
  return waiting;
}

/** No pull request passes as a person's with commits that one of those pushes may have brought. */
export async function awaitUnreadPushes({ state }: Ports, commits: readonly Oid[] = []): Promise<void> {
  if ((await state.commitsInDoubt([...commits])).length > 0)
    throw new HeldUp(
      "An agent's push may have brought these commits. It is read once GitHub's rate limit allows",
      HOUR,
    );
}

/** Does the same for those of `candidates` whose delivery never came. `pushes` are all that are known, oldest first. */
export async function recordUndelivered(ports: PullPorts, candidates: Push[], pushes: Push[]): Promise<void> {
  const { policy } = ports.inForce;
  const { tip } = ports.live.defaultBranch;
  const wanted = candidates.filter(({ by, after }) => by && isWorthReading(by, policy) && !isNoCommit(after));
  const rows = await ports.state.loadPushedCommits(wanted.map(({ after }) => after));
  const recorded = new Set(rows.map(({ push }) => pushKey(push)));
  for (const push of wanted.filter((one) => !recorded.has(pushKey(one)))) await readUp(ports, tip, push, pushes);
}

/** What the default branch has at `tip` was not brought by this push. The record is stored at once, since the next builds on it. */
async function readUp(ports: Ports, tip: Oid, push: Push, pushes: Push[]): Promise<Oid[]> {
  const commits = (await unless(UNREADABLE, ports.github.readComparison(tip, push.after)))?.commits ?? [];
  const brought = broughtBy(push, commits, pushes, await ports.state.loadPushedCommits(commits.map(({ id }) => id)));
  await ports.commit([["pushed-commits", push, brought]]);
  return brought;
}

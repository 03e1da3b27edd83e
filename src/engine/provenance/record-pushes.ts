import { GitHubError, HeldUp, PutOff, UNREADABLE, unless } from "../../core/errors.ts";
import type { Account, Oid } from "../../core/ids.ts";
import { isAgent } from "../../core/policy/agents.ts";
import { DEFAULT_POLICY, type Policy } from "../../core/policy/policy.ts";
import { broughtBy, buildsGroup, isWorthReading } from "../../core/provenance/attribute-commits.ts";
import { isNoCommit, type Push, pushKey } from "../../core/provenance/trail.ts";
import type { RepositoryNotice } from "../../core/thread/notice.ts";
import type { Commit, Delivery, Ports } from "../ports.ts";
import type { PullPorts } from "./heads.ts";

const NO_COMMIT = "0".repeat(40) as Oid;

/** A pass that waits for a push is made due when that has been read. */
const HOUR = 3_600_000;
const MINUTE = 60_000;
/** For so long a push is asked about again if GitHub fails to say what it brought. Then only its head is recorded. */
const PATIENCE = 2 * HOUR;

interface Delivered {
  id: string;
  receivedAt: number;
  push: Push & { by: Account };
  /** The commits that it brought, if the delivery says. */
  listed?: Oid[];
}

function pushesIn(deliveries: Delivery<RepositoryNotice>[]): Delivered[] {
  return deliveries.flatMap(({ id, notice, receivedAt }): Delivered | [] => {
    if (notice.kind !== "branch-moved" && notice.kind !== "tag-pushed") return [];
    const { by } = notice;
    const moved: Pick<Push, "before" | "after"> & { brought?: Oid[]; at?: number } =
      notice.kind === "tag-pushed" ? { before: NO_COMMIT, after: notice.commit, at: notice.at } : notice;
    const { before, after, brought: listed, at = receivedAt } = moved;
    if (isNoCommit(after) || ("branch" in notice && buildsGroup(notice.branch, by))) return [];
    return { id, receivedAt, push: { before, after, by, at }, listed };
  });
}

/**
 * Remembers which commits these deliveries say that each push brought. A person's count too: a policy may yet list them.
 * Gives those that have to wait for their pusher's share of the rate limit or for GitHub, and until when.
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
  for (const { id, receivedAt, push, listed } of pushesIn(deliveries)) {
    const { by, after, at } = push;
    policy ??= (await state.loadPolicy()).lastValid ?? DEFAULT_POLICY;
    let brought = listed ?? [];
    if (listed) await ports.commit([["pushed-commits", push, listed]]);
    else if (isWorthReading(by, policy)) {
      // The delivery of a tag or of a very long push does not list its commits, and the activity API has no tags.
      const read = async (): Promise<void> => {
        const [source, latest] = await Promise.all([github.readPolicySource(), github.readLatestPushes()]);
        const pushes = [...latest.filter((one) => one.at <= at), push];
        if (source) brought = await readUp(ports, source.defaultBranch.tip, push, pushes);
      };
      const bear = async (error: unknown): Promise<void> => {
        // Anyone can push what GitHub fails to compare, and all of the repository's other news waits in the same job.
        if (!(error instanceof GitHubError) || error.pause !== null) throw error;
        if (ports.now() < receivedAt + PATIENCE) throw new PutOff(error.message, MINUTE);
        brought = [after];
        await ports.commit([["pushed-commits", push, brought]]);
      };
      await ports
        .paced({ need: "inquiry", account: by.id }, () => read().catch(bear))
        .catch((error: unknown) => {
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

/** For a job that may not run: none of these pushes is recorded until it does. */
export async function leavePushesUnread({ state }: Ports, deliveries: Delivery<RepositoryNotice>[]): Promise<Commit> {
  const policy = (await state.loadPolicy()).lastValid ?? DEFAULT_POLICY;
  const agents = pushesIn(deliveries).filter(({ push }) => isAgent(push.by, policy));
  const since = agents.reduce((first, { push }) => Math.min(first, push.at), Infinity);
  return agents.length > 0 ? [["unread-pushes", since]] : [];
}

/** No pull request passes as a person's with commits that one of those pushes may have brought. */
export async function awaitUnreadPushes({ state }: Ports, commits: readonly Oid[] = []): Promise<void> {
  if ((await state.commitsInDoubt([...commits])).length > 0)
    throw new HeldUp(
      "An agent's push may have brought these commits. It waits to be read, mostly for GitHub's rate limit. After two hours, see countersign jobs on the server",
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

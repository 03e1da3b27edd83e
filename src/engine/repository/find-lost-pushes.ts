import type { BranchMoved } from "../../core/thread/notice.ts";
import { readBranchActivity } from "../../github/read-branch-activity.ts";
import type { Delivery } from "../../store/deliveries.ts";
import type { Gate } from "../gate.ts";
import { MAX_PAGES, pushSubject, timesRecorded } from "./reconcile-pushes.ts";

const PAGE = 100;

/** The direct pushes to the default branch since this time that the ledger lacks, as the deliveries that they would have had. */
export async function findLostPushes(gate: Gate, branch: string, since: number): Promise<Delivery<BranchMoved>[]> {
  const { db, github, repository } = gate;
  const newest = await readBranchActivity(github, branch);
  const more = newest.length === PAGE && newest.every(({ at }) => at >= since);
  const pushes = (more ? await readBranchActivity(github, branch, MAX_PAGES) : newest).filter(({ merge }) => !merge);
  const lost: Delivery<BranchMoved>[] = [];
  for (const push of pushes.filter(({ at }) => at >= since).reverse()) {
    const { by, before, after, forced, at } = push;
    const subject = pushSubject(repository, push);
    const times = pushes.filter((other) => other.before === before && other.after === after).length;
    if (by === null || (await timesRecorded(db, subject)) >= times) continue;
    const notice = { kind: "branch-moved", branch, isDefault: true, by, before, after, forced, effect: null } as const;
    lost.push({ id: `swept/${at}`, receivedAt: at, recovered: true, notice });
  }
  return lost;
}

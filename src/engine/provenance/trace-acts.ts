import type { Account } from "../../core/ids.ts";
import { isAgent } from "../../core/policy/agents.ts";
import type { Trace } from "../../core/provenance/governance.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { readLayersOn, readStacker } from "../../github/read-stack.ts";
import { storeDelivery } from "../../store/deliveries.ts";
import { enqueue } from "../../store/queue.ts";
import { traceLostAuthor } from "../repository/touched-by-rights.ts";
import type { Passage } from "../threads/advance.ts";
import type { Provenance } from "../threads/pull-request-state.ts";

/**
 * Who has reopened it, or just changed where it lands: by retargeting it or a layer below it, or by stacking it. Also
 * an author who has lost access.
 */
export async function traceActs(passage: Passage): Promise<Trace[]> {
  const {
    pass,
    live,
    notices,
    hearing: { proposal: state },
  } = passage;
  // A stack's next layer is retargeted by whoever merged the one below, and still lands where it did.
  const moved = state.trail ? live.base !== state.base : live.lastRetargeted !== null;
  const redirectors = notices.flatMap((notice) => (notice.kind === "redirected" ? [notice.by] : []));
  // The delivery may have been lost.
  if (live.stack === "layer" && (moved || !state.provenance))
    redirectors.push(await readStacker(pass.gate.github, live.number));
  if (moved) redirectors.push(live.lastRetargeted?.actor ?? null);

  const accounts = redirectors.filter((account) => account !== null);
  const agent = accounts.find((account) => isAgent(account, pass.inForce.policy));
  if (moved || agent) await wakeLayersAbove(passage, agent ? redirection(agent) : null);
  const reopener = live.lastReopened?.actor;
  return [
    ...accounts.map((one): Trace => ({ kind: "retarget", agent: one })),
    ...(reopener ? [{ kind: "reopen", agent: reopener } as const] : []),
    ...(await traceLostAuthor(pass, state)),
  ];
}

/** A pull request into the default branch is not asked about its stack, so the layer below it has to tell it. */
export async function noteStack(passage: Passage, provenance: Provenance): Promise<void> {
  const { stack, headBranch, defaultBranch } = passage.live;
  if (stack && !provenance.stacked && headBranch === defaultBranch.name)
    await wakeLayersAbove(passage, redirection(null));
  provenance.stacked = stack !== null;
}

function redirection(by: Account | null): ThreadNotice {
  return { kind: "redirected", head: null, by };
}

/** The layers of a stack land where its lowest does, and GitHub announces a retarget only on that one. */
async function wakeLayersAbove({ pass, live }: Passage, notice: ThreadNotice | null): Promise<void> {
  const { github, repository } = pass.gate;
  for (const number of await readLayersOn(github, live.headBranch)) {
    const job = { kind: "pull-request", repository, number } as const;
    pass.write((db, now) => (notice ? storeDelivery(db, "layer-below", job, notice, now) : enqueue(db, job, now)));
  }
}

import type { EventOf } from "../ledger/events.ts";
import { WireFacts } from "../ledger/wire-decision.ts";
import type { Contract } from "../policy/contract.ts";
import type { Binding } from "../verdict/binding.ts";
import { decide } from "../verdict/decide.ts";
import type { AnsweringCommand, Command } from "./command.ts";
import type { Context, Heard } from "./input.ts";
import { obey } from "./obey.ts";
import { statusOnRecord } from "./objective.ts";
import { inOrderWritten } from "./order.ts";
import type { Decision } from "./result.ts";
import { Answers, type Frozen, type Proposal, type Use, usesOf } from "./state.ts";
import { Transition } from "./transition.ts";

// The App can learn of a withdrawal after the merge or the run that it came before. So it keeps what each rested on, and
// decides again as of that moment. By GitHub's times, a withdrawal from that same second counts as later.

/** GitHub delivers a webhook again for three days. */
const KEEP_USES = 7 * 86_400_000;
const MAX_EARLIER_USES = 50;

/** Keeps the decision that has just let a proposal merge or run. */
export function keepUse(
  t: Transition,
  proposal: Proposal,
  decision: Decision,
  how: Pick<Use, "at" | "by" | "commit" | "run" | "claimant">,
): void {
  const facts = WireFacts.parse({ ...decision.facts, contract: proposal.contract });
  const [since, observed] = [proposal.since ?? 0, t.context.mode === "observe"];
  const recent = usesOf(proposal).filter(({ at }) => at !== null && at > t.context.now - KEEP_USES);
  proposal.earlierUses = recent.length > 0 ? recent.slice(-MAX_EARLIER_USES) : undefined;
  const counted = decision.verdict.reasons.flatMap((one) =>
    one.code === "authorized" ? one.by.map(({ id }) => id) : [],
  );
  proposal.use = { ...how, since, observed, facts, counted, answers: Answers.parse(proposal), unweighed: [] };
}

/** Notes a denial or a revocation for each of these whose use it may have come before. */
export function hearLate(t: Transition, proposals: (Frozen<Proposal> | null)[], command: Command, heard: Heard): void {
  if (heard.rewritten || (command.name !== "deny" && command.name !== "revoke")) return;
  const { comment } = heard;
  const bearsOn = ({ since, at }: Frozen<Use>): boolean => since <= comment.at && comment.at < (at ?? Infinity);
  for (const proposal of proposals) {
    if (!proposal || !usesOf(proposal).some(bearsOn)) continue;
    for (const use of usesOf(t.edit(proposal)).filter(bearsOn)) use.unweighed.push({ ...comment, commands: [command] });
  }
}

/** Records a bypass, once, for each use that lacked authority by what is known now. A run is then stopped. */
export function reconsider(t: Transition, proposal: Proposal): void {
  for (const use of usesOf(proposal)) reconsiderUse(t, proposal, use);
}

function reconsiderUse(t: Transition, proposal: Proposal, use: Use): void {
  if (use.at === null || use.unweighed.length + proposal.objectives.length === 0) return;
  const { at, by, commit, run, claimant, observed, facts } = use;
  const contract = t.context.contract(facts.contract);
  const withdrawals = weigh(t, proposal, use, contract).map(({ by, comment }) => ({ by, comment }));
  const { approvals, denials, disowned } = use.answers;
  const verdict = decide({
    ...facts,
    action: facts.digest && t.action(facts.digest),
    contract: { ...contract, objectives: contract.objectives.map((one) => statusOnRecord(t, one, at)) },
    approvals: facts.approvals.filter(({ comment }) => approvals.some((one) => one.comment === comment)),
    denials,
    lapsed: [...(facts.lapsed ?? []), ...disowned],
  });
  if (verdict.outcome === "success") return;
  const binding = { digest: facts.digest, session: facts.session, revision: facts.revision } as Binding;
  const reasons = [...new Set(verdict.reasons.map(({ code }) => code))];
  const found = {
    by,
    binding,
    commit,
    run: run?.run ?? null,
    reasons,
    withdrawals,
    observed,
    ...(claimant && { claimant }),
  };
  const event: EventOf<"bypassed"> = { type: "bypassed", how: "withdrawn", ...found };
  if (use === proposal.use) proposal.use = undefined;
  else proposal.earlierUses = proposal.earlierUses?.filter((other) => other !== use);
  t.record(proposal, event);
  if (observed) return;
  t.announce(`withdrawn/${binding.session}`, { kind: "withdrawn", event, verdict });
  if (run) t.effects.push({ kind: "answer-run", to: run, why: "withdrawn", digest: binding.digest });
}

/** Obeys the words from before the use on the answers of that moment, under its policy. Gives those that took effect. */
function weigh(t: Transition, proposal: Proposal, use: Use, { policy }: Contract): EventOf<"denied" | "revoked">[] {
  const aside = new Transition(t.thread, { ...t.context, policy, ...keptApart(t.context, use.facts.contract) });
  const then = { ...proposal, ...use.answers, session: null };
  const words = use.unweighed.splice(0).filter(({ at }) => at < (use.at as number));
  const heard = inOrderWritten(words.map((comment) => ({ comment, intact: true, rewritten: false, receivedAt: null })));
  for (const one of heard) obey(aside, then, one.comment.commands[0] as AnsweringCommand, { ...one, revision: 0 });
  use.answers = Answers.parse(then);
  return aside.events.flatMap(({ event }) => (event.type === "denied" || event.type === "revoked" ? event : []));
}

/** A pass keeps its results for the policy in force, so those under another contract need keys of their own. */
function keptApart({ remember, workOut }: Context, contract: string): Pick<Context, "remember" | "workOut"> {
  return {
    remember: (key, compute) => remember(`${contract} ${key}`, compute),
    workOut: (key, steps) => workOut(`${contract} ${key}`, steps),
  };
}

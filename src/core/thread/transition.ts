import type { Action } from "../action/action.ts";
import { digest } from "../digest.ts";
import type { Digest } from "../ids.ts";
import type { LedgerEvent } from "../ledger/events.ts";
import { isVouchedFor } from "../policy/agents.ts";
import type { Contract } from "../policy/contract.ts";
import { policyFor } from "../policy/layers.ts";
import type { Policy } from "../policy/policy.ts";
import { mayGrantIn } from "./command.ts";
import type { Context, FinishedQuery } from "./input.ts";
import type { Applied, Effect, News } from "./result.ts";
import type { Approval, Execution, Frozen, Proposal, PullRequest, Thread } from "./state.ts";
import { copyOf, inOrderOfIds, isPending, stands } from "./state.ts";

/** One input on its way through `apply`. It copies what is changed, so the state that came in stays as it was. */
export class Transition {
  readonly events: Applied["events"] = [];
  readonly documents: Applied["documents"] = new Map();
  readonly effects: Effect[] = [];
  readonly #copies = new Map<string, Proposal>();

  constructor(
    public thread: Frozen<Thread>,
    readonly context: Context,
  ) {}

  get touched(): string[] {
    return [...this.#copies.keys()];
  }

  get pending(): Frozen<Execution>[] {
    return this.thread.executions.filter(isPending);
  }

  /** Which layers hold depends on the kind of proposal, so a rule about one asks this and not the context. */
  policyFor(proposal: Frozen<Proposal>): Policy {
    return policyFor(this.context.policy, proposal);
  }

  /** The copy of a proposal that may be changed. No rule gets one whose grants have not been checked against their comments. */
  edit(proposal: Frozen<Execution>): Execution;
  edit(proposal: Frozen<PullRequest>): PullRequest;
  edit(proposal: Frozen<Proposal>): Proposal;
  edit(proposal: Frozen<Proposal>): Proposal {
    const known = this.#copies.get(proposal.id);
    if (known) return known;
    const copy = this.copy(proposal);
    this.#dropUnfounded(copy);
    return copy;
  }

  /** For what only takes authority away. An execution that the thread lacks is added to it. */
  copy(proposal: Frozen<Proposal>): Proposal {
    const copy = copyOf<Proposal>(proposal);
    const { pullRequest, executions } = this.thread;
    const index = executions.findIndex(({ id }) => id === copy.id);
    this.#copies.set(copy.id, copy);
    if (copy.id === pullRequest?.id) this.set({ pullRequest: copy as PullRequest });
    else this.set({ executions: executions.toSpliced(index < 0 ? executions.length : index, 1, copy as Execution) });
    return copy;
  }

  /** Adds filed executions to the thread. A rule that looks among the finished ones calls this first. */
  recall(query: FinishedQuery): void {
    const { executions, filed = 0 } = this.thread;
    const known = new Set(executions.map(({ id }) => id));
    const found = filed > 0 ? this.context.runs.filed(query).filter(({ id }) => !known.has(id)) : [];
    if (found.length > 0)
      this.set({ executions: inOrderOfIds([...executions, ...found]), filed: filed - found.length });
  }

  set(fields: Partial<Frozen<Thread>>): void {
    this.thread = { ...this.thread, ...fields };
  }

  record({ id }: { id: string }, event: LedgerEvent): void {
    this.events.push({ subject: id, event: structuredClone(event) });
  }

  /** Stores a document that an event will name, and gives that name. */
  keep(document: object, name = digest(document)): Digest {
    this.documents.set(name, document);
    return name;
  }

  action(name: Digest): Action {
    return (this.documents.get(name) as Action | undefined) ?? this.context.action(name);
  }

  contract(name: Digest): Contract {
    return (this.documents.get(name) as Contract | undefined) ?? this.context.contract(name);
  }

  announce(key: string, news: News): void {
    this.effects.push({ kind: "announce", key, news });
  }

  /** Drops whatever rests on a comment that has since been edited or deleted, or that can no longer grant. */
  #dropUnfounded(proposal: Proposal): void {
    const { approvals, amendments, halfAmendments } = proposal;
    const grants = [...approvals.filter(stands), ...amendments, ...halfAmendments].map(({ comment }) => comment);
    for (const comment of new Set([...grants, ...amendments.flatMap(({ seconded }) => seconded ?? [])])) {
      const counts = mayGrantIn(comment, this.policyFor(proposal));
      const to = [...proposal.approvals, ...proposal.amendments].find((one) => one.comment === comment)?.by;
      if (!counts && to && proposal.session !== null) this.announce(`${comment}/uncounted`, { kind: "uncounted", to });
      if (!counts || !this.context.intact(comment)) this.#retract(proposal, comment);
      else if (!isAllowVouchedFor(proposal, comment, this.policyFor(proposal))) this.#retract(proposal, comment);
    }
  }

  #retract(proposal: Proposal, comment: string): void {
    const given = (approval: Approval): boolean => approval.comment === comment && stands(approval);
    for (const { by } of proposal.approvals.filter(given))
      this.record(proposal, { type: "approval-retracted", by, comment });
    proposal.approvals = proposal.approvals.filter((approval) => !given(approval));
    const resting = proposal.amendments.filter((one) => one.comment === comment || one.seconded === comment);
    const gone = new Map(resting.map((one) => [one.comment, one.by]));
    for (const [key, by] of gone) this.record(proposal, { type: "allowance-retracted", by, comment: key });
    proposal.amendments = proposal.amendments.filter((one) => !gone.has(one.comment));
    proposal.halfAmendments = proposal.halfAmendments.filter((one) => one.comment !== comment);
  }
}

/** A change of keys ends the revision, and every approval with it. An `/allow` would outlast that. */
function isAllowVouchedFor(proposal: Frozen<Proposal>, comment: string, policy: Policy): boolean {
  if (!policy.approvers.keys) return true;
  const { allowedWith, amendments, halfAmendments } = proposal;
  const noted = allowedWith?.[comment];
  const by = noted ?? [...amendments, ...halfAmendments].find((one) => one.comment === comment)?.by;
  // Who was the first of a pair is known only if the policy had keys by then.
  return by ? isVouchedFor(by, noted?.key, policy) : !amendments.some(({ seconded }) => seconded === comment);
}

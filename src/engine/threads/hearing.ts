import type { Action } from "../../core/action/action.ts";
import { digest } from "../../core/digest.ts";
import type { Digest, Oid } from "../../core/ids.ts";
import type { Recorder } from "../../core/ledger/events.ts";
import { exclusion, hasRole, isExclusion, NO_RIGHTS, type Parties, pairsAmong } from "../../core/policy/approver.ts";
import { BUILT_IN, BUILT_IN_DIGEST } from "../../core/policy/built-in.ts";
import { type BindingObjective, type Contract, obligationsOf } from "../../core/policy/contract.ts";
import { type AnsweringCommand, type Comment, mayGrantIn } from "../../core/thread/command.ts";
import { amend, obey } from "../../core/thread/obey.ts";
import { grantingComments, type Proposal, retract, revise } from "../../core/thread/proposal.ts";
import { type Assessment, assess, capabilitiesOf, type Requirement } from "../../core/verdict/assess.ts";
import { decide, expiry, type Facts, LOGIC } from "../../core/verdict/decide.ts";
import { approvalLines } from "../../core/verdict/next-step.ts";
import type { Verdict } from "../../core/verdict/verdict.ts";
import { readProofs } from "../../github/proofs.ts";
import { renderHalf, renderUncounted } from "../../markdown/render-reply.ts";
import { takeUse, useHolders } from "../../store/proposals.ts";
import { loadPublications, type TimedPublication } from "../../store/publications.ts";
import type { Heard } from "./conversation.ts";
import { commandName, type Result } from "./hear.ts";
import { lapsedGrants } from "./lapsed-grants.ts";
import type { Pass } from "./pass.ts";

/** What differs between kinds of proposal. */
export interface Subject {
  action(digest: Digest): Promise<Action>;
  owners(paths: string[]): Promise<Requirement[]>;
  /** The digest of no changes, where there is such a thing. */
  empty: Digest | null;
}

export interface View {
  action: Action | null;
  contract: Contract;
  assessment: Assessment;
  owners: Requirement[];
}

export interface Decision extends View {
  verdict: Verdict;
  /** When the verdict could change with no event. */
  deadlines: number[];
}

/** One proposal within a pass: its contract, the commands put to it, and its verdict. */
export class Hearing<P extends Proposal = Proposal> {
  readonly record: Recorder;
  objectives: BindingObjective[] = [];
  #publications: TimedPublication[] = [];
  #view: { key: string; view: View } | null = null;
  #opening: { comment: string; revision: number } | null = null;

  private constructor(
    readonly pass: Pass,
    readonly proposal: P,
    private readonly subject: Subject,
  ) {
    this.record = pass.recorder(proposal.id);
  }

  /** Starts by dropping whatever rests on a comment that has since been edited or deleted, or cannot grant. */
  static async open<P extends Proposal>(pass: Pass, proposal: P, subject: Subject): Promise<Hearing<P>> {
    const hearing = new Hearing(pass, proposal, subject);
    hearing.#publications = await loadPublications(pass.gate.db, proposal.id);
    for (const comment of grantingComments(proposal)) {
      const counts = mayGrantIn(comment, pass.inForce.policy);
      const giver = [...proposal.approvals, ...proposal.amendments].find((one) => one.comment === comment)?.by;
      if (!counts && giver && proposal.session !== null)
        pass.conversation.announce(`${comment}/uncounted`, renderUncounted(giver));
      if (!counts || !(await pass.conversation.intact(comment))) retract(proposal, comment, hearing.record);
    }
    return hearing;
  }

  /** Puts the contract as it now stands in force, in a new session if there is none. */
  revise(): void {
    const { proposal } = this;
    const contract = this.#contract();
    const found = digest(contract);
    this.pass.documents.set(found, contract);
    revise(proposal, found, proposal.session === null ? `${proposal.id}/${proposal.revision + 1}` : null, this.record);
  }

  /** Counts nothing as published to a comment that was written by this time. */
  doubtUntil(at: number): void {
    for (const publication of this.#publications) publication.githubAt = Math.max(publication.githubAt, at + 1);
  }

  async obey(command: AnsweringCommand, { comment, intact, rewritten, receivedAt }: Heard): Promise<Result> {
    const { proposal, record } = this;
    if (this.#opening?.comment !== comment.key) this.#opening = { comment: comment.key, revision: proposal.revision };
    const { contract, assessment, owners } = await this.view();
    const requirements = [...assessment.requirements, ...owners];
    // GitHub's times are whole seconds. Within one, the time that the delivery came tells what was first.
    // With no such time, or no answer from GitHub, only a command that names a digest shows what its author had seen.
    const bare = command.name === "approve" && command.reference === null;
    const seen = this.#publications
      .filter(({ answered }) => answered || !bare)
      .filter(
        ({ githubAt, sentAt }) =>
          githubAt < comment.at || (githubAt === comment.at && (receivedAt === null ? !bare : receivedAt >= sentAt)),
      );
    const withdraws = command.name === "revoke" && command.grantsOnly;
    const refusal = rewritten
      ? ({ cause: "edited" } as const)
      : obey(command, proposal, {
          comment,
          intact,
          rights: withdraws ? NO_RIGHTS : await this.pass.people.rights(comment.by, requirements),
          contract,
          requirements,
          critical: assessment.class === "critical",
          seen,
          revision: this.#opening.revision,
          empty: this.subject.empty,
          record,
        });
    const name = commandName(command);
    if (refusal && proposal.governed && !comment.implied)
      record({ type: "refused", by: comment.by, comment: comment.key, command: name, cause: refusal.cause });
    if (!refusal && command.name === "allow") amend(proposal, () => this.revise(), record);
    const lines = async (): Promise<string[]> => {
      const all = approvalLines(proposal, (await this.view()).assessment);
      if (name !== "waive") return all;
      return all
        .slice(-1)
        .map((line) =>
          line.replace("/approve", `/waive ${command.name === "waive" ? command.obligation : "OBLIGATION"}`),
        );
    };
    return { refusal, lines, reply: refusal ? null : await this.#halfReply(command, comment) };
  }

  /** What someone who is ruled out is told, unless their word has just completed a pair. */
  async #halfReply({ name }: AnsweringCommand, { by, key }: Comment): Promise<string | null> {
    const { pass, proposal } = this;
    const why = exclusion(by, pass.inForce.policy, proposal);
    if (!isExclusion(why)) return null;
    if (name === "allow")
      return proposal.halfAmendments?.some(({ comment }) => comment === key) ? renderHalf(by, why) : null;
    if (name !== "approve") return null;
    const admins: boolean[] = [];
    for (const half of proposal.approvals.filter(({ ruledOut, lost }) => ruledOut && lost.length === 0))
      admins.push(hasRole(await pass.people.rights(half.by), "admin"));
    return pairsAmong(admins) > 0 ? null : renderHalf(by, why);
  }

  async view(): Promise<View> {
    const { proposal, subject } = this;
    const contract = this.#contract();
    proposal.lapsed = [...(await lapsedGrants(this.pass, contract)), ...(proposal.disowned ?? [])];
    const key = JSON.stringify([proposal.digest, contract.objectives, contract.amendments, partiesOf(proposal)]);
    if (this.#view?.key !== key) {
      const action = proposal.digest && (await subject.action(proposal.digest));
      const assessment = assess(action, contract, proposal);
      const { owned, ownedWorkflow } = assessment;
      const paths = ownedWorkflow ? [ownedWorkflow] : owned.map(({ path }) => path.text);
      const owners = paths.length > 0 ? await subject.owners(paths) : [];
      this.#view = { key, view: { action, contract, assessment, owners } };
    }
    return this.#view.view;
  }

  /** Gathers the remaining facts, decides, and records the verdict if it is news. `asOf` is a time in the past. */
  async decide(
    head: Oid,
    { governed, obstacles }: Pick<Facts, "governed" | "obstacles">,
    asOf?: number,
  ): Promise<Decision> {
    const { pass, proposal } = this;
    const { db, repository, now: clock } = pass.gate;
    const view = await this.view();
    const { action, contract, assessment, owners } = view;
    proposal.obligations = governed ? obligationsOf(contract) : [];
    const execution = proposal.governed?.kind === "execution";
    const { proofs, setbacks } = await readProofs(
      pass.gate.github,
      head,
      proposal.obligations,
      asOf,
      execution,
      proposal.setbacks,
    );
    proposal.setbacks = setbacks;
    const approvals: Facts["approvals"] = [];
    for (const approval of proposal.approvals) {
      const standing = approval.lost.length === 0;
      approvals.push({
        ...approval,
        rights: standing ? await pass.people.rights(approval.by, [...assessment.requirements, ...owners]) : NO_RIGHTS,
      });
    }
    const capabilities = governed ? capabilitiesOf(contract.policy, proposal) : [];
    const limited = capabilities.filter(({ uses }) => uses !== undefined);
    const uses: Facts["uses"] = {};
    for (const { agent } of limited) {
      const taking = pass.uses.filter((use) => use.agent === agent).map(({ holder }) => holder);
      const holders = new Set([...(await useHolders(db, repository, agent)), ...taking]);
      holders.delete(this.#holder());
      uses[agent] = holders.size;
    }
    const { session, revision, denials } = proposal;
    const known = {
      governed,
      obstacles,
      proofs,
      ...partiesOf(proposal),
      digest: proposal.digest,
      session,
      revision,
      approvals,
      denials,
      owners,
      uses,
    };
    const now = asOf ?? clock();
    const verdict = decide({ ...known, action, contract, now }, assessment);

    const decided = digest([head, known, verdict]);
    if (decided !== proposal.decided) {
      pass.documents.set(digest(contract), contract);
      pass.documents.set(BUILT_IN_DIGEST, BUILT_IN);
      const facts = { ...known, contract: digest(contract), now };
      this.record({ type: "decided", head, facts, verdict, logic: LOGIC, builtIn: BUILT_IN_DIGEST });
    }
    proposal.decided = decided;
    if (governed && verdict.outcome === "success" && proposal.governed?.kind !== "execution") this.takeUses();
    const deadlines = [
      ...proposal.approvals
        .filter(({ lost }) => lost.length === 0)
        .map((approval) => expiry(approval, contract.policy, action)),
      ...capabilities.flatMap(({ expires }) => expires ?? []),
    ];
    return { ...view, verdict, deadlines: deadlines.filter((time) => time > now) };
  }

  /** A pull request takes them by passing, and an execution by being claimed. */
  takeUses(): void {
    const { pass, proposal } = this;
    const { repository } = pass.gate;
    const holder = this.#holder();
    for (const { agent, uses: limit } of capabilitiesOf(pass.inForce.policy, proposal)) {
      if (limit === undefined) continue;
      pass.uses.push({ agent, holder });
      pass.write((db) => takeUse(db, repository, agent, holder, limit));
    }
  }

  /** An execution can run once in each of its sessions, and each takes a use. */
  #holder(): string {
    const { governed, session, id } = this.proposal;
    return governed?.kind === "execution" ? (session ?? id) : id;
  }

  #contract(): Contract {
    return { policy: this.pass.inForce.policy, objectives: this.objectives, amendments: [...this.proposal.amendments] };
  }
}

function partiesOf({ author, agents, pushers, unattributed, requesters, limitedAs, lapsed }: Parties): Parties {
  const lists = { ...(limitedAs?.length ? { limitedAs } : {}), ...(lapsed?.length ? { lapsed } : {}) };
  return { author, agents, pushers, unattributed, requesters, ...lists };
}

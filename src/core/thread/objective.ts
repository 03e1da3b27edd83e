import { digest } from "../digest.ts";
import { type Account, type Digest, enlist } from "../ids.ts";
import { isAgent, isVouchedFor } from "../policy/agents.ts";
import { disqualification, hasRole, impersonal, NOBODY } from "../policy/approver.ts";
import { type BindingObjective, type ObjectiveStatus, Terms } from "../policy/contract.ts";
import { AGENT_NAMES, KNOWN_AGENTS } from "../policy/known-agents.ts";
import { layersOf, withObserving } from "../policy/layers.ts";
import { generalRequirements, isWorkOf } from "../verdict/assess.ts";
import type { Command, CommandOf, Comment, Refusal } from "./command.ts";
import type { DraftContext, Heard, InputOf, IssueText } from "./input.ts";
import type { CommandResult } from "./result.ts";
import { lacksSignature } from "./signatures.ts";
import { type Frozen, type Objective, type Offer, objectiveId, type Proposal, type Scope } from "./state.ts";
import type { Transition } from "./transition.ts";

type ObjectiveCommand = CommandOf<"objective" | "accept" | "complete">;

/** As many as one `/accept` takes. */
const MAX_AGENTS = 10;

/** How far a pull request has come with its obligations, by their ids. */
export type Progress = ReturnType<DraftContext["progress"]>[number];

export function wording({ title, body }: Pick<IssueText, "title" | "body">): Digest {
  return digest([title, body]);
}

/** Differs after any edit, even one that was undone. */
function version(issue: IssueText): Digest {
  return digest([wording(issue), issue.editedAt, issue.lastEvent]);
}

/** Whether the issue is that version of itself, or has only had boxes ticked or unticked since. */
function isUnedited(t: Transition, issue: IssueText, since: Digest): boolean {
  return version(issue) === since || t.context.beforeTicks(issue).some((earlier) => version(earlier) === since);
}

/** What `/accept` names: this version of this issue, and the terms that were read from it. */
export function draftDigest(repository: number, issue: IssueText, { criteria, obligations }: Terms): Digest {
  return digest({ v: 1, repository, issue: issue.number, version: version(issue), criteria, obligations });
}

/** The objective's status by its issue as it is now, in case the news of an edit was lost. */
function statusNow(t: Transition, objective: Frozen<Objective>): ObjectiveStatus {
  const issue = t.context.issue(objective.issue);
  if (issue === null) return "closed";
  if (!isUnedited(t, issue, objective.version)) return "suspended";
  if (!isSignedAsNeeded(t, objective.by, objective.key)) return "suspended";
  return issue.open ? objective.status : "closed";
}

/** An objective binds pull requests and executions alike, so its key has to be good for both. */
function isSignedAsNeeded({ context: { policy } }: Transition, by: Account, key: string | undefined): boolean {
  return isVouchedFor(by, key, policy) && isVouchedFor(by, key, withObserving(policy));
}

/** An objective as it was at a time in the past, by what its issue's passes have dated. `last` is how it was last seen before. */
export function statusOnRecord(t: Transition, last: BindingObjective, time: number): BindingObjective {
  const objective = objectiveOf(t, last.issue);
  if (!objective || last.status !== "active") return last;
  const same = objective.acceptance === last.acceptance;
  const { at = 0, endedAt = time } = same
    ? objective
    : (objective.replaced?.[last.acceptance] ?? { endedAt: objective.at });
  return at <= endedAt && endedAt < time ? { ...last, status: same ? objective.status : "suspended" } : last;
}

/** This also asks GitHub. It does not date the deletion of the accepting comment, which therefore counts as earlier. */
function statusAt(t: Transition, last: BindingObjective, time: number): ObjectiveStatus {
  const objective = objectiveOf(t, last.issue);
  const { status } = statusOnRecord(t, last, time);
  if (!objective || status !== "active") return status;
  const issue = t.context.issue(last.issue);
  const { comment } = objective.replaced?.[last.acceptance] ?? objective;
  if (issue && !t.context.intact(comment)) return "suspended";
  if (objective.acceptance !== last.acceptance) return "active";
  const between = (at: number | null): boolean => at !== null && at >= objective.at && at < time;
  if (issue && !isUnedited(t, issue, objective.version)) {
    const { editedAt, lastEventAt } = t.context.beforeTicks(issue).at(-1) ?? issue;
    if (between(editedAt) || between(lastEventAt)) return "suspended";
  }
  return issue && !issue.open && between(issue.closedAt) ? "closed" : "active";
}

export function objectiveOf(t: Transition, issue: number): Frozen<Objective> | null {
  return issue === t.thread.number ? t.thread.objective : t.context.objective(issue);
}

/** Adds the linked objectives that name the proposal's agent. None is ever dropped, so removing a link changes nothing. */
export function linkObjectives(t: Transition, proposal: Proposal, links: readonly number[]): void {
  const issues = [...new Set([...proposal.objectives, ...links])].sort((a, b) => a - b);
  const own = issues
    .flatMap((issue) => objectiveOf(t, issue) ?? [])
    .filter(({ issue, agents }) => proposal.objectives.includes(issue) || isWorkOf([...agents], proposal));
  for (const objective of own) {
    const { issue, status, by, author } = objective;
    if (status === "active" && statusNow(t, objective) !== status) t.effects.push({ kind: "wake-issue", issue });
    for (const account of [by, author]) if (account) enlist(proposal.requesters, account);
  }
  proposal.objectives = own.map(({ issue }) => issue);
}

export function objectivesOf(t: Transition, proposal: Proposal): BindingObjective[] {
  const atMerge = proposal.id === t.thread.pullRequest?.id && t.context.pullRequest?.atMerge;
  if (atMerge) return atMerge.objectives.map((one) => ({ ...one, status: statusAt(t, one, atMerge.at) }));
  return proposal.objectives.flatMap((number) => {
    const objective = objectiveOf(t, number) as Objective | null;
    if (!objective) return [];
    const { issue, draft, acceptance, agents, criteria, obligations, status } = objective;
    const now = status === "active" ? statusNow(t, objective) : status;
    return { issue, draft, acceptance, agents, criteria, obligations, status: now };
  });
}

/** Ends the thread's objective if its issue or its acceptance no longer stands. */
export function reviewObjective(t: Transition, edits: InputOf<"review">["edits"]): void {
  const { objective, number, open } = t.thread;
  if (!objective || !isInForce(objective)) return;
  // Two edits within a second, of which the last undoes the first, leave no trace in the issue.
  const edited = edits.find((edit) => edit.at >= objective.at && edit.wording !== objective.wording);
  const issue = t.context.issue(number);
  const withdrawn = issue !== null && !t.context.intact(objective.comment);
  const status = edited || withdrawn ? "suspended" : statusNow(t, objective);
  // What the issue itself dates is left to GitHub's clock: a merge closes it, and ours may be behind.
  end(t, objective, status, { at: edited?.at ?? (withdrawn ? t.context.now : undefined) });
  // After a tick, so that no later pass has to ask for the issue's history.
  if (issue && status !== "suspended" && version(issue) !== objective.version)
    t.set({ objective: { ...(t.thread.objective as Frozen<Objective>), version: version(issue) } });
  if (status !== "suspended" || !open) return;
  const offer = offerOf(t);
  t.announce(`suspended/${objective.acceptance}`, {
    kind: "suspended",
    ...(!isSignedAsNeeded(t, objective.by, objective.key) && { unsigned: true }),
    offer: "text" in offer ? show(t, offer) : null,
  });
}

export function isObjectiveCommand(command: Command): command is ObjectiveCommand {
  return command.name === "objective" || command.name === "accept" || command.name === "complete";
}

export function obeyOnObjective(t: Transition, command: ObjectiveCommand, heard: Heard): CommandResult {
  const { comment, rewritten } = heard;
  const { by, key } = comment;
  const policy = withObserving(t.context.policy);
  const general = generalRequirements(policy);
  const rights = t.context.rights(by, general);
  if (rewritten) return { refusal: { cause: "edited" } };
  if (command.name === "objective") {
    if (!by.bot && !hasRole(rights, "write")) return { refusal: { cause: "write" } };
    const offer = offerOf(t, command.block ? { by, block: command.block } : undefined);
    return "cause" in offer ? { refusal: offer } : { reply: { kind: "offer", text: show(t, offer) } };
  }
  // The parties are left out: whoever wrote the issue may accept it.
  const causes = layersOf(policy).map(
    (layer, at) =>
      impersonal(comment, layer) ?? disqualification({ by, rights }, general.slice(at, at + 1), layer, NOBODY),
  );
  // It takes an approver for both layers to start an objective, and one for either to end it.
  const cause = command.name === "complete" && causes.includes(null) ? null : causes.find((one) => one !== null);
  const carryOut = (): CommandResult => (command.name === "accept" ? accept(t, command, heard) : complete(t, comment));
  const result = cause ? { refusal: { cause } } : carryOut();
  if (result.refusal)
    t.record(subjectOf(t), { type: "refused", by, comment: key, command: command.name, cause: result.refusal.cause });
  return result;
}

/** A draft for the issue as it is now: of its own terms, or of a scope that someone has proposed. */
function offerOf(t: Transition, scope?: Scope): Offer | Refusal {
  if (t.thread.objective) t.recall({ usedAfter: -1 });
  const { repository, number, executions, objective } = t.thread;
  const issue = t.context.issue(number);
  if (!issue?.open) return { cause: "issue-closed" };
  // Those who wait in this thread to run something, and those who have run something under its objective.
  const logins = executions.flatMap(({ author, stage }) =>
    author && (stage === "pending" || objective?.agents.includes(author.id)) ? author.login : [],
  );
  if (scope && isAgent(scope.by, t.context.policy)) logins.push(scope.by.login);
  const agents = new Set([...(objective?.logins ?? []), ...logins]);
  const offer = drafts(t).offer(issue, [...agents].slice(-MAX_AGENTS), scope);
  if ("problems" in offer) return { cause: "bad-block", problems: offer.problems, proposed: scope !== undefined };
  const { criteria, obligations } = offer.terms;
  const source = { version: version(issue), text: offer.text, scope };
  return { draft: draftDigest(repository, issue, offer.terms), terms: { criteria, obligations }, ...source };
}

/** Has the offer kept, so that accepting it gives the terms that were shown, whatever has happened to their source. */
function show(t: Transition, offer: Offer): string {
  t.set({ offers: [...(t.thread.offers ?? []), offer] });
  return offer.text;
}

/** The offer that `/accept` names, or else why not, with a draft that could be accepted instead. */
function offerNamed(t: Transition, issue: IssueText, prefix: string, comment: Comment): Offer | CommandResult {
  const kept = drafts(t).offered(prefix);
  if (new Set(kept.map(({ draft }) => draft)).size > 1) return { refusal: { cause: "ambiguous" } };
  const named = kept.filter((one) => "text" in one);
  const [first] = named;
  const current = first !== undefined && isUnedited(t, issue, first.version);
  const shown = current && named.find(({ text }) => drafts(t).wasShown(text, comment));
  if (shown) return shown;
  const offer = offerOf(t, first?.scope);
  if ("cause" in offer) return { refusal: offer };
  // Version 0.1.0 kept no offers, old ones are pruned, and a restored backup can lack one.
  const matches = offer.draft.startsWith(prefix);
  if (matches && drafts(t).wasShown(offer.text, comment)) return offer;
  const cause = current || matches ? "no-draft" : "stale-draft";
  return { refusal: { cause }, reply: { kind: "offer", text: show(t, offer) } };
}

function accept(t: Transition, command: CommandOf<"accept">, { comment, intact }: Heard): CommandResult {
  const issue = t.context.issue(t.thread.number);
  if (!issue || !(issue.open || comment.at < (issue.closedAt ?? 0))) return { refusal: { cause: "issue-closed" } };
  const offer = offerNamed(t, issue, command.prefix, comment);
  if (!("draft" in offer)) return offer;
  const { terms, draft } = offer;
  const unsigned = lacksSignature(comment, draft, withObserving(t.context.policy));
  if (unsigned) return { refusal: unsigned };
  const agents: Account[] = [];
  for (const login of command.agents) {
    const accounts = accountsNamed(t, login);
    if ("cause" in accounts) return { refusal: accounts };
    agents.push(...accounts);
  }
  const { by, key, at } = comment;
  const ids = [...new Set(agents.map(({ id }) => id))].sort();
  const earlier = t.thread.objective;
  // A tick gives the same terms another digest.
  const sameTerms = earlier?.status === "active" && digest(terms) === digest(Terms.parse(earlier));
  const same = (earlier?.draft === draft || sameTerms) && earlier?.agents.join() === ids.join();
  if (!intact || !issue.open) {
    // Had it been read in time, it would have replaced the earlier acceptance and then have ended.
    if (earlier && isInForce(earlier) && !same && at >= earlier.at) end(t, earlier, "suspended", { at });
    return { refusal: { cause: intact ? "issue-closed" : "edited" } };
  }
  if (same && earlier.status === "active") return {};
  const { criteria, obligations } = terms;
  const acceptance = (earlier?.acceptance ?? 0) + 1;
  const binding = { issue: issue.number, draft, acceptance, agents: ids, criteria, obligations };
  const source = { by, author: drafts(t).author, comment: key, at, version: version(issue), wording: wording(issue) };
  if (comment.signed) Object.assign(source, { key: comment.signed.key });
  const replaced = { ...earlier?.replaced };
  if (earlier)
    replaced[earlier.acceptance] = { comment: earlier.comment, at: earlier.at, endedAt: earlier.endedAt ?? at };
  t.set({ objective: { ...binding, status: "active", ...source, replaced, logins: [...new Set(command.agents)] } });
  const accepted = t.keep({ title: issue.title, body: issue.body, criteria, obligations });
  t.record(subjectOf(t), { type: "objective-accepted", by, comment: key, draft, text: accepted, agents });
  return {};
}

/** Under a floor a name means what it would under the floor alone. A repository's list can only leave some of that out. */
function accountsNamed(t: Transition, login: string): Account[] | Refusal {
  const [first = [], own = []] = layersOf(withObserving(t.context.policy)).map(
    ({ agents }) =>
      Object.entries(agents).find(([name, { users }]) => name.toLowerCase() === login && users.length > 0)?.[1].users,
  );
  const accounts = accountsMeant(t, login, first).filter(({ id }) => own.length === 0 || own.includes(id));
  return accounts.length > 0 ? accounts : { cause: "unknown-agent", login, ...(own.length > 0 && { rebound: true }) };
}

/** An agent that a policy has `listed`, a well-known agent, a person with write permission, or the bot of that name. */
function accountsMeant(t: Transition, login: string, listed: (string | number)[]): Account[] {
  const known = AGENT_NAMES.get(login) ?? KNOWN_AGENTS.get(login);
  const ids = listed.length > 0 ? listed.map(Number) : known ? [known] : [];
  if (ids.length > 0) return ids.map((id) => ({ id, login, bot: true }));
  const person = login.endsWith("[bot]") ? null : drafts(t).collaborator(login);
  if (person && hasRole({ role: person.role, teams: [] }, "write")) return [{ id: person.id, login, bot: false }];
  const bot = drafts(t).account(`${login.replace(/\[bot\]$/, "")}[bot]`);
  return bot ? [bot] : [];
}

function complete(t: Transition, comment: Comment): CommandResult {
  const { objective } = t.thread;
  if (!objective || !isInForce(objective)) return { refusal: { cause: "no-objective" } };
  const ids = openObligations(objective, drafts(t).progress());
  if (ids.length > 0) return { refusal: { cause: "open-obligations", ids } };
  end(t, objective, "completed", comment);
  return {};
}

/** Those that no pull request has met, and any that is open on one of them. */
export function openObligations({ obligations }: Frozen<Terms>, progress: Progress[]): string[] {
  const unmet = obligations.map(({ id }) => id).filter((id) => !progress.some(({ met }) => met.includes(id)));
  return [...new Set([...unmet, ...progress.flatMap(({ open }) => open)])];
}

/** One whose issue is closed can still be completed, or be suspended by an edit. */
function isInForce({ status }: Frozen<Objective>): boolean {
  return status === "active" || status === "closed";
}

function end(t: Transition, objective: Frozen<Objective>, status: ObjectiveStatus, cause: Partial<Comment>): void {
  const { by = null, at } = cause;
  if (status === "active" || status === objective.status) return;
  t.set({ objective: { ...objective, status, endedAt: objective.endedAt ?? at } });
  t.record(subjectOf(t), { type: "objective-ended", by, status });
}

function subjectOf({ thread }: Transition): { id: string } {
  return { id: objectiveId(thread.repository, thread.number) };
}

function drafts(t: Transition): DraftContext {
  return t.context.draft as DraftContext;
}

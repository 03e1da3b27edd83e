import { digest } from "../digest.ts";
import { type Account, type Digest, enlist } from "../ids.ts";
import { disqualification, hasRole, impersonal, NOBODY } from "../policy/approver.ts";
import type { BindingObjective, ObjectiveStatus, Terms } from "../policy/contract.ts";
import { AGENT_NAMES, KNOWN_AGENTS } from "../policy/known-agents.ts";
import { generalRequirements, isWorkOf } from "../verdict/assess.ts";
import type { Command, CommandOf, Comment, Refusal } from "./command.ts";
import type { DraftContext, Heard, InputOf, IssueText } from "./input.ts";
import type { CommandResult } from "./result.ts";
import type { Frozen, Objective, Proposal } from "./state.ts";
import type { Transition } from "./transition.ts";

type ObjectiveCommand = CommandOf<"objective" | "accept" | "complete">;

/** As many as one `/accept` takes. */
const MAX_AGENTS = 10;

interface Offer {
  issue: IssueText;
  terms: Terms;
  draft: Digest;
  text: string;
}

export function wording({ title, body }: Pick<IssueText, "title" | "body">): Digest {
  return digest([title, body]);
}

/** Differs after any edit, even one that was undone. */
function version(issue: IssueText): Digest {
  return digest([wording(issue), issue.editedAt, issue.lastEvent]);
}

/** What `/accept` names: this version of this issue, and the terms that were read from it. */
export function draftDigest(repository: number, issue: IssueText, { criteria, obligations }: Terms): Digest {
  return digest({ v: 1, repository, issue: issue.number, version: version(issue), criteria, obligations });
}

/** The objective's status by its issue as it is now, in case the news of an edit was lost. */
function statusNow(t: Transition, objective: Frozen<Objective>): ObjectiveStatus {
  const issue = t.context.issue(objective.issue);
  if (issue === null) return "closed";
  if (version(issue) !== objective.version) return "suspended";
  return issue.open ? objective.status : "closed";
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
  if (issue && version(issue) !== objective.version && [issue.editedAt, issue.lastEventAt].some(between))
    return "suspended";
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
  const withdrawn = t.context.issue(number) !== null && !t.context.intact(objective.comment);
  const status = edited || withdrawn ? "suspended" : statusNow(t, objective);
  // What the issue itself dates is left to GitHub's clock: a merge closes it, and ours may be behind.
  end(t, objective, status, { at: edited?.at ?? (withdrawn ? t.context.now : undefined) });
  if (status !== "suspended" || !open) return;
  const offer = offerOf(t);
  t.announce(`suspended/${objective.acceptance}`, { kind: "suspended", offer: "text" in offer ? offer.text : null });
}

export function isObjectiveCommand(command: Command): command is ObjectiveCommand {
  return command.name === "objective" || command.name === "accept" || command.name === "complete";
}

export function obeyOnObjective(t: Transition, command: ObjectiveCommand, heard: Heard): CommandResult {
  const { comment, rewritten } = heard;
  const { by, key } = comment;
  const { policy } = t.context;
  const general = generalRequirements(policy);
  const rights = t.context.rights(by, general);
  if (rewritten) return { refusal: { cause: "edited" } };
  if (command.name === "objective") {
    const offer = hasRole(rights, "write") ? offerOf(t) : ({ cause: "write" } as const);
    return "cause" in offer ? { refusal: offer } : { reply: { kind: "offer", text: offer.text } };
  }
  // The parties are left out: whoever wrote the issue may accept it.
  const cause = impersonal(comment, policy) ?? disqualification({ by, rights }, general, policy, NOBODY);
  const carryOut = (): CommandResult => (command.name === "accept" ? accept(t, command, heard) : complete(t, comment));
  const result = cause ? { refusal: { cause } } : carryOut();
  if (result.refusal)
    t.record(subjectOf(t), { type: "refused", by, comment: key, command: command.name, cause: result.refusal.cause });
  return result;
}

/** With `at`, it is enough that the issue was still open then. */
function offerOf(t: Transition, at = Infinity): Offer | Refusal {
  if (t.thread.objective) t.recall({ usedAfter: -1 });
  const { repository, number, executions, objective } = t.thread;
  const issue = t.context.issue(number);
  if (!issue || !(issue.open || at < (issue.closedAt ?? 0))) return { cause: "issue-closed" };
  // Those who wait in this thread to run something, and those who have run something under its objective.
  const logins = executions.flatMap(({ author, stage }) =>
    author && (stage === "pending" || objective?.agents.includes(author.id)) ? author.login : [],
  );
  const offer = drafts(t).offer(issue, [...new Set(logins)].slice(-MAX_AGENTS));
  if ("problems" in offer) return { cause: "bad-block", problems: offer.problems };
  return { ...offer, issue, draft: draftDigest(repository, issue, offer.terms) };
}

function accept(t: Transition, command: CommandOf<"accept">, { comment, intact }: Heard): CommandResult {
  const offer = offerOf(t, comment.at);
  if ("cause" in offer) return { refusal: offer };
  const { issue, terms, draft, text } = offer;
  const cause = !draft.startsWith(command.prefix) ? "stale-draft" : !drafts(t).wasShown(text, comment) && "no-draft";
  if (cause && !issue.open) return { refusal: { cause: "issue-closed" } };
  if (cause) return { refusal: { cause }, reply: { kind: "offer", text } };
  const agents: Account[] = [];
  for (const login of command.agents) {
    const accounts = accountsNamed(t, login);
    if (accounts.length === 0) return { refusal: { cause: "unknown-agent", login } };
    agents.push(...accounts);
  }
  const { by, key, at } = comment;
  const ids = [...new Set(agents.map(({ id }) => id))].sort();
  const earlier = t.thread.objective;
  const same = earlier?.draft === draft && earlier.agents.join() === ids.join();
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
  const replaced = { ...earlier?.replaced };
  if (earlier)
    replaced[earlier.acceptance] = { comment: earlier.comment, at: earlier.at, endedAt: earlier.endedAt ?? at };
  t.set({ objective: { ...binding, status: "active", ...source, replaced } });
  const accepted = t.keep({ title: issue.title, body: issue.body, criteria, obligations });
  t.record(subjectOf(t), { type: "objective-accepted", by, comment: key, draft, text: accepted, agents });
  return {};
}

/** An agent in the policy, a well-known agent, a person with write permission, or the bot of that name. */
function accountsNamed(t: Transition, login: string): Account[] {
  const listed =
    Object.entries(t.context.policy.agents).find(([name]) => name.toLowerCase() === login)?.[1].users ?? [];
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
  const progress = drafts(t).progress();
  const unmet = objective.obligations.map(({ id }) => id).filter((id) => !progress.some(({ met }) => met.includes(id)));
  const ids = [...new Set([...unmet, ...progress.flatMap(({ open }) => open)])];
  if (ids.length > 0) return { refusal: { cause: "open-obligations", ids } };
  end(t, objective, "completed", comment);
  return {};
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
  return { id: `${thread.repository}/objective/${thread.number}` };
}

function drafts(t: Transition): DraftContext {
  return t.context.draft as DraftContext;
}

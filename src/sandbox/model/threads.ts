import type { Account } from "../accounts.ts";
import type { Caller } from "../caller.ts";
import { invalid } from "../http-error.ts";
import { issuePayload } from "../payloads/issue-payload.ts";
import { fullPullPayload } from "../payloads/pull-payload.ts";
import { type EventRecord, type IssueRecord, isPull, type PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { emit } from "./emit.ts";

export function findIssue(world: World, repo: Repository, number: number): IssueRecord | undefined {
  return world.store.issues.of(repo.record.id)[number - 1];
}

export function findPull(world: World, repo: Repository, number: number): PullRecord | undefined {
  const issue = findIssue(world, repo, number);
  return issue && isPull(issue) ? issue : undefined;
}

export function pullsOf(world: World, repo: Repository): PullRecord[] {
  return world.store.issues.of(repo.record.id).filter(isPull);
}

export function openPullsOf(world: World, repo: Repository): PullRecord[] {
  return pullsOf(world, repo).filter((pull) => pull.state === "open");
}

export function threadState(issue: IssueRecord): "open" | "closed" | "merged" {
  return isPull(issue) && issue.merge ? "merged" : issue.state;
}

/** The numbers that follow a closing keyword in its description. */
export function numbersClosedBy({ body }: PullRecord): number[] {
  const links = (body ?? "").matchAll(/\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)/gi);
  return [...new Set(Array.from(links, ([, number]) => Number(number)))];
}

/** The issues that it closes by landing on `branch`. Only the default branch closes any. */
export function issuesClosedBy(world: World, repo: Repository, pull: PullRecord, branch: string): IssueRecord[] {
  if (branch !== repo.record.defaultBranch) return [];
  return numbersClosedBy(pull)
    .flatMap((number) => findIssue(world, repo, number) ?? [])
    .filter((issue) => !isPull(issue));
}

export function checkBodyLength(world: World, resource: string, body: string | null | undefined): void {
  const limit = world.limits.commentCharacters;
  if (body && body.length > limit && [...body].length > limit) {
    throw invalid(resource, "body", `Body is too long (maximum is ${limit} characters)`);
  }
}

export function newThread(
  world: World,
  repo: Repository,
  caller: Caller,
  text: { title: string; body?: string | null },
): Omit<IssueRecord, "id"> {
  checkBodyLength(world, "Issue", text.body);
  return {
    repository: repo.record.id,
    number: world.store.issues.of(repo.record.id).length + 1,
    title: text.title,
    body: text.body || null,
    author: caller.account,
    app: caller.app,
    state: "open",
    stateReason: null,
    labels: [],
    createdAt: world.timestamp(),
    updatedAt: world.timestamp(),
    closedAt: null,
  };
}

export async function openIssue(
  world: World,
  repo: Repository,
  caller: Caller,
  text: { title: string; body?: string | null },
): Promise<IssueRecord> {
  const issue = world.store.issues.add(newThread(world, repo, caller, text));
  await announce(world, repo, caller.account, issue, { action: "opened" });
  return issue;
}

export function addEvent(
  world: World,
  issue: IssueRecord,
  actor: Account,
  event: string,
  details: Pick<EventRecord, "commit" | "before" | "label" | "rename" | "dismissal" | "app" | "reviewer"> = {},
): void {
  world.store.events.add({ issue: issue.id, event, actor, createdAt: world.timestamp(), ...details });
}

/** Sends the `pull_request` or `issues` webhook, whichever the thread is. */
export async function announce(
  world: World,
  repo: Repository,
  sender: Account,
  issue: IssueRecord,
  details: { action: string; [field: string]: unknown },
): Promise<void> {
  if (isPull(issue)) {
    const pull_request = await fullPullPayload(world, repo, issue);
    emit(world, repo, sender, "pull_request", { ...details, number: issue.number, pull_request });
  } else {
    emit(world, repo, sender, "issues", { ...details, issue: issuePayload(world, repo, issue) });
  }
}

export function closeThread(
  world: World,
  repo: Repository,
  actor: Account,
  issue: IssueRecord,
  reason = "completed",
): Promise<void> {
  const now = world.timestamp();
  const stateReason = isPull(issue) ? null : reason;
  world.store.issues.update(issue, { state: "closed", stateReason, closedAt: now, updatedAt: now });
  addEvent(world, issue, actor, "closed");
  return announce(world, repo, actor, issue, { action: "closed" });
}

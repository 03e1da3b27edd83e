import type { Caller } from "../caller.ts";
import { notImplemented } from "../http-error.ts";
import { canSee } from "../model/installations.ts";
import { pullsOf, threadState } from "../model/threads.ts";
import { type IssueRecord, isPull } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { connection, type PageArguments } from "./connection.ts";
import { threadNode } from "./thread-node.ts";

interface ListArguments extends PageArguments {
  states?: string[] | null;
  orderBy?: { field: "CREATED_AT" | "UPDATED_AT"; direction: "ASC" | "DESC" } | null;
}

export interface PullArguments extends ListArguments {
  baseRefName?: string | null;
  headRefName?: string | null;
}

export interface IssueArguments extends ListArguments {
  filterBy?: Partial<Record<"assignee" | "createdBy" | "mentioned", string | null>> | null;
}

export function pullConnection(world: World, repo: Repository, args: PullArguments): object {
  const pulls = pullsOf(world, repo).filter(
    ({ base, head }) => base.ref === (args.baseRefName ?? base.ref) && head.ref === (args.headRefName ?? head.ref),
  );
  return threadConnection(world, repo, pulls, args);
}

export function issueConnection(world: World, repo: Repository, viewer: Caller, args: IssueArguments): object {
  const { assignee, createdBy: author, mentioned: mentions } = args.filterBy ?? {};
  const tests = Object.entries({ type: "issue", assignee, author, mentions }).flatMap(([name, value]) =>
    value ? [qualifier(name, value.toLowerCase(), viewer)] : [],
  );
  const issues = world.store.issues.of(repo.record.id).filter((issue) => tests.every((test) => test(issue, repo)));
  return threadConnection(world, repo, issues, args);
}

function threadConnection(world: World, repo: Repository, all: IssueRecord[], args: ListArguments): object {
  const { field = "CREATED_AT", direction = "ASC" } = args.orderBy ?? {};
  const threads = all.filter((thread) => args.states?.includes(threadState(thread).toUpperCase()) ?? true);
  if (field === "UPDATED_AT") threads.sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
  if (direction === "DESC") threads.reverse();
  // Ids serve as cursors only in the order in which they rise.
  const rising = field === "CREATED_AT" && direction === "ASC";
  const items = threads.map((thread) => ({ thread, id: rising ? thread.id : undefined }));
  return connection(world, args, items, ({ thread }) => threadNode(world, repo, thread));
}

type Test = (thread: IssueRecord, repo: Repository) => boolean;

/** Issues and pull requests that match every word and qualifier, newest first. */
export function searchConnection(world: World, viewer: Caller, args: PageArguments & { query: string }): object {
  const tests = [...args.query.toLowerCase().matchAll(/(-?)(?:([a-z-]+):)?(?:"([^"]*)"|(\S+))/g)].map(
    ([, not, name, quoted, word = ""]): Test => {
      const test = qualifier(name, quoted ?? word, viewer);
      return not ? (thread, repo) => !test(thread, repo) : test;
    },
  );
  const matches = [...world.repositories.values()]
    .filter((repo) => canSee(repo, viewer))
    .flatMap((repo) => world.store.issues.of(repo.record.id).map((thread) => ({ repo, thread })))
    .filter(({ repo, thread }) => tests.every((test) => test(thread, repo)))
    .sort((a, b) => b.thread.id - a.thread.id);
  const page = connection(world, args, matches, ({ repo, thread }) => threadNode(world, repo, thread));
  return { ...page, issueCount: matches.length };
}

function qualifier(name: string | undefined, value: string, viewer: Caller): Test {
  const login = value === "@me" ? viewer.account.login : value.replace(/^app\/(.*)/, "$1[bot]");
  const says = (thread: IssueRecord, text: string): boolean =>
    `${thread.title}\n${thread.body ?? ""}`.toLowerCase().includes(text);
  switch (name) {
    case undefined:
      return (thread) => says(thread, value);
    case "mentions":
      return (thread) => says(thread, `@${login}`);
    case "repo":
      return (_, repo) => repo.fullName.toLowerCase() === value;
    case "is":
    case "type":
    case "state":
      return (thread) => kindsOf(thread).includes(value);
    case "draft":
      return (thread) => String(kindsOf(thread).includes("draft")) === value;
    case "author":
      return (thread) => thread.author.login === login;
    case "label":
      return (thread) => thread.labels.some((label) => label.name.toLowerCase() === value);
    case "head":
    case "base":
      return (thread) => isPull(thread) && thread[name].ref.toLowerCase() === value;
    case "assignee":
    case "review-requested":
      return () => false;
    default:
      throw notImplemented(`the search qualifier ${name}`);
  }
}

function kindsOf(thread: IssueRecord): string[] {
  if (!isPull(thread)) return ["issue", thread.state];
  return ["pr", thread.state, thread.merge ? "merged" : "unmerged", ...(thread.draft ? ["draft"] : [])];
}

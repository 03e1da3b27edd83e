import { isUtf8 } from "node:buffer";
import { accountByEmail, WEB_FLOW } from "../accounts.ts";
import type { Caller } from "../caller.ts";
import type { Commit, Signature } from "../git/commit.ts";
import { comparisonStatus, divergence } from "../git/history.ts";
import { decodeName, type TreeEntry } from "../git/tree.ts";
import { canSee } from "../model/installations.ts";
import { pullsWithCommit } from "../model/pulls-with-commit.ts";
import { networkOf } from "../model/repositories.ts";
import { pullsOf } from "../model/threads.ts";
import { rulesetsFor } from "../rules/branch-rules.ts";
import { requiredChecks } from "../rules/unmet-check.ts";
import { timestamp } from "../timestamp.ts";
import type { Repository, World } from "../world.ts";
import { userNode } from "./actor-node.ts";
import { unlessForbidden } from "./allow-list.ts";
import { type CheckSuiteArguments, checkSuiteConnection, rollupNode } from "./check-nodes.ts";
import { connection, type PageArguments } from "./connection.ts";
import { resolved } from "./query-error.ts";
import { ruleConnection } from "./rule-connection.ts";
import { threadNode } from "./thread-node.ts";

export function refNode(world: World, repo: Repository, name: string): object | undefined {
  const ref = ["", "refs/heads/", "refs/tags/"].map((prefix) => prefix + name).find((full) => repo.git.refs.has(full));
  if (!ref) return undefined;
  const prefix = `${ref.split("/", 2).join("/")}/`;
  const oid = repo.git.refs.get(ref) ?? "";
  const protection = (): object | null => classicProtection(world, repo, ref.slice(prefix.length));
  return {
    prefix,
    name: ref.slice(prefix.length),
    target: () => objectNode(world, repo, oid),
    compare: ({ headRef }: { headRef: string }) => comparisonNode(world, repo, oid, headRef),
    rules: (page: PageArguments) => ruleConnection(world, repo, ref, page),
    refUpdateRule: protection,
    branchProtectionRule: protection,
  };
}

function classicProtection(world: World, repo: Repository, branch: string): object | null {
  const classic = rulesetsFor(world, repo, branch).find(({ classicFor }) => classicFor !== undefined);
  if (!classic) return null;
  const checks = classic.rules.find((rule) => rule.type === "required_status_checks")?.parameters;
  const reviews = classic.rules.find((rule) => rule.type === "pull_request")?.parameters;
  return {
    requiredStatusCheckContexts: requiredChecks(classic.rules).map(({ context }) => context),
    requiresStrictStatusChecks: checks?.strict_required_status_checks_policy ?? false,
    requiredApprovingReviewCount: reviews?.required_approving_review_count,
  };
}

async function comparisonNode(world: World, repo: Repository, baseOid: string, headRef: string): Promise<object> {
  const base = resolved(await repo.git.resolveCommit(baseOid), "a commit");
  const head = resolved(await repo.git.resolveCommit(headRef), `the head ref '${headRef}'`);
  const { ahead, behind } = await divergence(repo.git, base.oid, head.oid);
  return {
    status: comparisonStatus(ahead.length, behind).toUpperCase(),
    aheadBy: ahead.length,
    behindBy: behind,
    baseTarget: () => commitNode(world, repo, base.oid),
    headTarget: () => commitNode(world, repo, head.oid),
    commits: (page: PageArguments) => connection(world, page, ahead, (oid) => commitNode(world, repo, oid)),
  };
}

/** The object that an id, a revision or `revision:path` names. */
export async function objectNode(world: World, repo: Repository, expression: string): Promise<object | undefined> {
  const [revision = "", ...path] = expression.split(":");
  const object = await repo.git.resolve(revision);
  if (!object) return undefined;
  const { oid, type } = object;
  if (path.length > 0) {
    const tree = type === "tree" ? oid : (await repo.git.resolveCommit(oid))?.tree;
    const entry = tree ? await repo.git.entryAt(tree, path.join(":")) : undefined;
    return entry && entryObject(world, repo, entry);
  }
  if (type === "commit") return commitNode(world, repo, oid);
  if (type === "tag") {
    const tag = await repo.git.tag(oid);
    return { __typename: "Tag", oid, name: tag.name, target: () => objectNode(world, repo, tag.object) };
  }
  return type === "tree" ? treeNode(world, repo, oid) : blobNode(world, repo, oid);
}

export async function commitNode(world: World, repo: Repository, oid: string): Promise<object> {
  const commit = await repo.git.commit(oid);
  return {
    __typename: "Commit",
    oid,
    message: commit.message,
    messageHeadline: () => commit.message.split("\n", 1)[0],
    messageBody: () => commit.message.replace(/^[^\n]*/, "").trim(),
    authoredDate: () => timestamp(commit.author.seconds * 1000),
    authors: (page: PageArguments) => connection(world, page, authorsOf(commit), gitActorNode),
    author: () => gitActorNode(commit.author),
    committer: () => gitActorNode(commit.committer),
    committedDate: timestamp(commit.committer.seconds * 1000),
    tree: treeNode(world, repo, commit.tree),
    parents: (page: PageArguments) =>
      connection(world, page, commit.parents, (parent) => commitNode(world, repo, parent)),
    async history(page: PageArguments) {
      const newest = await repo.git.lines(["rev-list", `--max-count=${page.first ?? 0}`, oid]);
      return connection(world, page, newest, (one) => commitNode(world, repo, one));
    },
    associatedPullRequests: (page: PageArguments, viewer: Caller) => associatedPulls(world, repo, oid, page, viewer),
    checkSuites: (args: CheckSuiteArguments) => checkSuiteConnection(world, repo, oid, args),
    statusCheckRollup: () => rollupNode(world, repo, oid),
  };
}

function authorsOf({ author, message }: Commit): Signature[] {
  const trailers = [...message.matchAll(/^Co-authored-by:([^<\n]*)<([^>\n]*)>/gim)];
  return [author, ...trailers.map(([, name = "", email = ""]) => ({ ...author, name: name.trim(), email }))];
}

/** Those of the repository's forks and parents are among them. */
async function associatedPulls(
  world: World,
  repo: Repository,
  oid: string,
  page: PageArguments,
  viewer: Caller,
): Promise<object> {
  const nodes = [];
  for (const home of networkOf(world, repo)) {
    if (!canSee(home, viewer) || pullsOf(world, home).length === 0 || !(await home.git.resolveCommit(oid))) continue;
    for (const pull of await pullsWithCommit(world, home, oid))
      nodes.push({ id: pull.id, node: unlessForbidden(world, viewer, home.fullName, threadNode(world, home, pull)) });
  }
  return connection(
    world,
    page,
    nodes.sort((a, b) => a.id - b.id),
    ({ node }) => node,
  );
}

function gitActorNode({ name, email, seconds }: Signature): object {
  const account = accountByEmail(email);
  const user = account && account.id !== WEB_FLOW.id ? userNode(account) : undefined;
  return { name, email, date: timestamp(seconds * 1000), user };
}

function treeNode(world: World, repo: Repository, oid: string): object {
  const entryNode = (entry: TreeEntry): object => ({
    name: decodeName(entry.rawName),
    nameRaw: btoa(entry.rawName),
    mode: entry.mode,
    type: entry.type,
    oid: entry.oid,
    object: () => entryObject(world, repo, entry),
  });
  return { __typename: "Tree", oid, entries: async () => (await repo.git.tree(oid)).map(entryNode) };
}

async function entryObject(world: World, repo: Repository, { type, oid }: TreeEntry): Promise<object | undefined> {
  if (type === "commit") return undefined;
  return type === "tree" ? treeNode(world, repo, oid) : blobNode(world, repo, oid);
}

async function blobNode(world: World, repo: Repository, oid: string): Promise<object> {
  const content = await repo.git.blob(oid);
  const limit = world.limits.blobTextBytes;
  const isBinary = content.subarray(0, 8_000).includes(0);
  return {
    __typename: "Blob",
    oid,
    byteSize: content.length,
    isBinary,
    isTruncated: !isBinary && content.length > limit,
    text: () => (isBinary ? null : content.toString(isUtf8(content) ? "utf8" : "latin1", 0, limit)),
  };
}

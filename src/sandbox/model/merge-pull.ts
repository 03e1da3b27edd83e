import { type Account, APP, ORGANIZATION, WEB_FLOW } from "../accounts.ts";
import { divergence } from "../git/history.ts";
import { mergedTree, rebaseSteps } from "../git/merge.ts";
import { HttpError } from "../http-error.ts";
import type { MergeMethod, PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { checkRunsOf } from "./check-runs.ts";
import { moveRef } from "./move-ref.ts";
import { isProtectedFrom, PROTECTED_BRANCH, REQUIRED_CHECK, requireRole } from "./permissions.ts";
import { signatureOf } from "./signature-of.ts";

export interface MergeRequest {
  merge_method?: MergeMethod;
  sha?: string;
  commit_title?: string;
  commit_message?: string;
}

export function mergePull(
  world: World,
  repo: Repository,
  actor: Account,
  pull: PullRecord,
  request: MergeRequest,
): Promise<string> {
  requireRole(repo, actor, "write");
  return repo.git.exclusively(async () => {
    const method = request.merge_method ?? "merge";
    const base = repo.git.branch(pull.base.ref);
    if (pull.state !== "open" || !base) throw new HttpError(405, "Pull Request is not mergeable");
    if (request.sha !== undefined && request.sha !== pull.head.sha) {
      throw new HttpError(409, `Head branch was modified: it is now at ${pull.head.sha}.`);
    }
    if (pull.draft) throw new HttpError(405, "Pull Request is still a draft");
    if (!repo.record.allows[method]) throw new HttpError(405, `This repository does not allow the ${method} method.`);
    const tree = await mergedTree(repo.git, base, pull.head.sha);
    if (!tree) throw new HttpError(405, "Pull Request is not mergeable");
    const landed =
      method === "rebase"
        ? await writeRebase(world, repo, actor, pull, base)
        : await writeMerge(world, repo, actor, pull, base, tree, request);
    const blocker = isProtectedFrom(repo, actor, pull.base.ref) && mergeBlocker(world, repo, pull);
    if (blocker) throw new HttpError(405, blocker);
    await moveRef(world, repo, actor, `refs/heads/${pull.base.ref}`, landed, pull);
    return landed;
  });
}

/** Why the required check holds this pull request, if it does. Only the App's own runs count. */
export function mergeBlocker(world: World, repo: Repository, pull: PullRecord): string | undefined {
  if (pull.base.ref !== PROTECTED_BRANCH) return undefined;
  const [run] = checkRunsOf(world, repo, pull.head.sha, { name: REQUIRED_CHECK, appId: APP.id });
  if (["success", "neutral", "skipped"].includes(run?.conclusion ?? "")) return undefined;
  const state = !run ? "expected" : run.conclusion ? "failing" : "in progress";
  return `Required status check "${REQUIRED_CHECK}" is ${state}.`;
}

async function writeMerge(
  world: World,
  { git }: Repository,
  actor: Account,
  pull: PullRecord,
  base: string,
  tree: string,
  request: MergeRequest,
): Promise<string> {
  const squash = request.merge_method === "squash";
  const commits = squash ? (await divergence(git, base, pull.head.sha)).ahead : [];
  const messages = await Promise.all(commits.map(async (oid) => `* ${(await git.commit(oid)).message}`));
  const [title, body] = squash
    ? [`${pull.title} (#${pull.number})`, messages.join("\n\n")]
    : [`Merge pull request #${pull.number} from ${ORGANIZATION.login}/${pull.head.ref}`, pull.title];
  return git.writeCommit({
    tree,
    parents: squash ? [base] : [base, pull.head.sha],
    author: signatureOf(world, squash ? pull.author : actor),
    committer: signatureOf(world, WEB_FLOW),
    message: `${request.commit_title ?? title}\n\n${request.commit_message ?? body}`,
  });
}

async function writeRebase(
  world: World,
  { git }: Repository,
  actor: Account,
  pull: PullRecord,
  base: string,
): Promise<string> {
  const steps = await rebaseSteps(git, base, pull.head.sha);
  if (!steps?.length) throw new HttpError(405, "This branch can't be rebased");
  const committer = signatureOf(world, actor);
  return steps.reduce((tip, { commit, tree }) => git.writeCommit({ ...commit, tree, parents: [tip], committer }), base);
}

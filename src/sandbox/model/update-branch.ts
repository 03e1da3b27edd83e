import { type Account, WEB_FLOW } from "../accounts.ts";
import { divergence } from "../git/history.ts";
import { mergedTree } from "../git/merge.ts";
import { HttpError } from "../http-error.ts";
import { refusesPush } from "../rules/push-rules.ts";
import type { PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { moveRef } from "./move-ref.ts";
import { requireRole } from "./permissions.ts";
import { headRepositoryOf } from "./repositories.ts";
import { signatureOf } from "./signature-of.ts";

export function updateBranch(
  world: World,
  repo: Repository,
  actor: Account,
  pull: PullRecord,
  expectedHead?: string,
): Promise<void> {
  const source = headRepositoryOf(world, pull);
  requireRole(source, actor, "write");
  const { git } = repo;
  return git.exclusively(async () => {
    const [head, base] = [pull.head.sha, git.branch(pull.base.ref)];
    if (pull.state !== "open" || !base) throw new HttpError(422, "The pull request is closed.");
    if (refusesPush(world, source, actor, `refs/heads/${pull.head.ref}`))
      throw new HttpError(422, "The head branch is protected.");
    if (expectedHead && expectedHead !== head) throw new HttpError(422, `The head branch is now at ${head}.`);
    if ((await divergence(git, base, head)).behind === 0) throw new HttpError(422, "The branch is already up to date.");
    const tree = await mergedTree(git, head, base);
    if (!tree) throw new HttpError(422, "merge conflict between base and head");
    const commit = git.writeCommit({
      tree,
      parents: [head, base],
      author: signatureOf(world, actor),
      committer: signatureOf(world, WEB_FLOW),
      message: `Merge branch '${pull.base.ref}' into ${pull.head.ref}`,
    });
    await moveRef(world, source, actor, `refs/heads/${pull.head.ref}`, commit);
  });
}

import { type Account, WEB_FLOW } from "../accounts.ts";
import { divergence } from "../git/history.ts";
import { mergedTree, pickedTree, rebaseSteps } from "../git/merge.ts";
import type { MergeMethod, PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { headRepositoryOf } from "./repositories.ts";
import { signatureOf } from "./signature-of.ts";
import { layersOf } from "./stacks.ts";

export interface Landing {
  onto: string;
  method: MergeMethod;
  actor: Account;
  title?: string;
  message?: string;
}

/** Writes the commits that would land a pull request and returns the last, or nothing on a conflict. No ref moves. */
export async function writeLanding(
  world: World,
  repo: Repository,
  pull: PullRecord,
  { onto, method, actor, ...text }: Landing,
): Promise<string | undefined> {
  const { git } = repo;
  const head = pull.head.sha;
  const layers = layersOf(world, repo, pull);
  // A squash or a rebase gave the layer below new commits, so git would not see that its changes have landed.
  const below = method === "merge" ? undefined : layers[layers.indexOf(pull) - 1]?.head.sha;
  const upstream = below && (await divergence(git, below, head)).behind === 0 ? below : onto;
  const tree = await (upstream === onto ? mergedTree(git, onto, head) : pickedTree(git, onto, head, upstream));
  if (!tree) return undefined;
  if (method === "rebase") {
    const steps = await rebaseSteps(git, onto, head, upstream, !world.quirks.rebaseKeepsKnownPatches);
    const committer = signatureOf(world, actor);
    if (!steps?.length || (!world.quirks.rebaseLandsAnything && steps.at(-1)?.tree !== tree)) return undefined;
    return steps.reduce(
      (tip, step) => git.writeCommit({ ...step.commit, tree: step.tree, parents: [tip], committer }),
      onto,
    );
  }
  const squash = method === "squash";
  const commits = squash ? (await divergence(git, upstream, head)).ahead : [];
  const messages = await Promise.all(commits.map(async (oid) => `* ${(await git.commit(oid)).message}`));
  const from = `${headRepositoryOf(world, pull).record.owner.login}/${pull.head.ref}`;
  const [title, body] = squash
    ? [`${pull.title} (#${pull.number})`, messages.join("\n\n")]
    : [`Merge pull request #${pull.number} from ${from}`, pull.title];
  return git.writeCommit({
    tree,
    parents: squash ? [onto] : [onto, head],
    author: signatureOf(world, squash ? pull.author : actor),
    committer: signatureOf(world, WEB_FLOW),
    message: `${text.title ?? title}\n\n${text.message ?? body}`,
  });
}

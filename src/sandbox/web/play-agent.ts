import { AGENT, appOfBot } from "../accounts.ts";
import { found, HttpError } from "../http-error.ts";
import { commitFile } from "../model/commit-file.ts";
import { openPull } from "../model/open-pull.ts";
import { pullFiles } from "../model/pull-range.ts";
import { headRepositoryOf } from "../model/repositories.ts";
import type { PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";

export async function proposeAsAgent(world: World, repo: Repository, path: string): Promise<PullRecord> {
  const base = repo.record.defaultBranch;
  const title = `Change ${path}`;
  const head = await repo.git.exclusively(async () => {
    let number = 1;
    while (repo.git.branch(`agent/change-${number}`)) number++;
    const branch = `agent/change-${number}`;
    await append(world, repo, {
      from: base,
      branch,
      path,
      text: `// Change ${number}, by the agent\n`,
      message: title,
    });
    return branch;
  });
  const caller = { account: AGENT, app: appOfBot(AGENT), credential: "login" } as const;
  return openPull(world, repo, caller, { title, head, base, body: "A small change. Please approve it." });
}

export function pushOneMoreByte(world: World, repo: Repository, pull: PullRecord): Promise<void> {
  return repo.git.exclusively(async () => {
    const file = (await pullFiles(repo, pull)).find(({ after }) => after.mode.startsWith("100"));
    const branch = pull.head.ref;
    await append(world, headRepositoryOf(world, pull), {
      from: branch,
      branch,
      path: file?.path ?? "byte",
      text: "\n",
      message: "Add one byte",
    });
  });
}

async function append(
  world: World,
  repo: Repository,
  change: Record<"from" | "branch" | "path" | "text" | "message", string>,
): Promise<void> {
  const { git } = repo;
  const parent = await git.commit(found(git.branch(change.from)));
  const entry = await git.entryAt(parent.tree, change.path);
  if (entry && entry.type !== "blob") throw new HttpError(422, `${change.path} is not a file.`);
  const content = Buffer.concat([entry ? await git.blob(entry.oid) : Buffer.alloc(0), Buffer.from(change.text)]);
  await commitFile(world, repo, AGENT, { ...change, parent, content });
}

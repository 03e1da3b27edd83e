import { AGENT, APP_BOT, appOfBot } from "../accounts.ts";
import { found, HttpError } from "../http-error.ts";
import { commitFile } from "../model/commit-file.ts";
import { moveRef } from "../model/move-ref.ts";
import { openPull } from "../model/open-pull.ts";
import { requireRole } from "../model/permissions.ts";
import { pullCommits, pullFiles } from "../model/pull-range.ts";
import { headRepositoryOf } from "../model/repositories.ts";
import { refusesPush, refusesRewrite } from "../rules/push-rules.ts";
import type { IssueRecord, PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";

const NAMES_TRIED = 50;

/** Opens a pull request that changes one file, and that says it closes `issue`. */
export async function proposeAsAgent(
  world: World,
  repo: Repository,
  path: string,
  issue?: IssueRecord,
): Promise<PullRecord> {
  const base = repo.record.defaultBranch;
  if (!repo.git.branch(base)) throw new HttpError(409, `${repo.fullName} is empty. Push a commit to ${base} first.`);
  const title = `Change ${path}`;
  const head = await repo.git.exclusively(async () => {
    let number = 1;
    while (repo.git.branch(`agent/change-${number}`)) number++;
    const branch = `agent/change-${number}`;
    const text = remark(path, `Change ${number}, by the agent`);
    await append(world, repo, { from: base, branch, path, text, message: title });
    return branch;
  });
  const caller = { account: AGENT, app: appOfBot(AGENT), credential: "login" } as const;
  const body = issue ? `Closes #${issue.number}` : "A small change. Please approve it.";
  return openPull(world, repo, caller, { title, head, base, body });
}

/** Adds a line to `path`, or else one byte to a file that the pull request already changes. */
export function pushAsAgent(world: World, repo: Repository, pull: PullRecord, path?: string): Promise<void> {
  return repo.git.exclusively(async () => {
    const changed = (await pullFiles(repo, pull)).find(({ after }) => after.mode.startsWith("100"));
    const change = path
      ? { path, text: remark(path, "One more change, by the agent"), message: `Change ${path}` }
      : { path: changed?.path ?? "byte", text: "\n", message: "Add one byte" };
    await append(world, branchHolder(world, pull), { from: pull.head.ref, branch: pull.head.ref, ...change });
  });
}

/** Takes the last commit off the pull request, with a force push. */
export function undoAsAgent(world: World, repo: Repository, pull: PullRecord): Promise<void> {
  return repo.git.exclusively(async () => {
    const [source, ref] = [branchHolder(world, pull), `refs/heads/${pull.head.ref}`];
    if ((await pullCommits(repo, pull)).length < 2) throw new HttpError(422, "It is the pull request's only commit.");
    requireRole(source, AGENT, "write");
    const parent = found((await repo.git.commit(pull.head.sha)).parents[0]);
    if (refusesPush(world, source, AGENT, ref, parent) || (await refusesRewrite(world, source, AGENT, ref, parent))) {
      throw new HttpError(409, `${pull.head.ref} is protected.`);
    }
    await moveRef(world, source, AGENT, ref, parent);
  });
}

function branchHolder(world: World, pull: PullRecord): Repository {
  if (pull.state !== "open") throw new HttpError(422, "The pull request is closed.");
  return headRepositoryOf(world, pull);
}

/** A file to start from: one that the App's newest draft covers, or else one that the issue names. */
export async function fileNamedIn(world: World, repo: Repository, issue: IssueRecord): Promise<string | undefined> {
  const tip = repo.git.branch(repo.record.defaultBranch);
  if (!tip) return undefined;
  const { tree } = await repo.git.commit(tip);
  const typeOf = async (path: string): Promise<string | undefined> => (await repo.git.entryAt(tree, path))?.type;
  const draft = world.store.comments
    .of(issue.id)
    .findLast(({ author, body }) => author.id === APP_BOT.id && body.includes("\n/accept "));
  const [, pattern] = /^- `[^`]+`: [^`]*modify[^`]*`([^`]+)`/m.exec(draft?.body ?? "") ?? [];
  if (pattern) {
    const path = pattern.replace(/\*\*\/|\/(\*\*)?$/g, "").replaceAll("*", "change");
    return (await typeOf(path)) === "tree" ? `${path}/change.js` : path;
  }
  const words = `${issue.title} ${issue.body ?? ""}`.match(/[\w./-]{0,255}\w/g) ?? [];
  for (const name of words.filter((word) => /[./]/.test(word)).slice(0, NAMES_TRIED)) {
    if ((await typeOf(name)) === "blob") return name;
  }
  return undefined;
}

// A workflow or a policy has to stay valid.
function remark(path: string, text: string): string {
  return `${/\.(ya?ml|toml|py|sh)$|CODEOWNERS$/.test(path) ? "#" : "//"} ${text}\n`;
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

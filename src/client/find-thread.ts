import { statSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { digest } from "../core/digest.ts";
import { GitHubError, UserError } from "../core/errors.ts";
import { workTreesAround } from "../git/find-program.ts";
import { runGit } from "../git/run-git.ts";
import type { Client } from "./connect.ts";

/** After so many milliseconds, whoever holds a lock is taken for dead. */
const LOCK_MILLISECONDS = 10_000;

const EDITED = `query($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { issue(number: $number) { lastEditedAt } }
}`;

/** The branch's open pull request, or else the session's issue. With no session, an account has one issue for its calls. */
export async function findThread(
  client: Client,
  session: string | undefined,
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
  signal?: AbortSignal,
): Promise<number> {
  const { octokit, repository } = client;
  const branch = await readBranch(cwd, env);
  if (branch) {
    const query = { ...repository, head: `${repository.owner}:${branch}`, state: "open", direction: "asc" } as const;
    const pull = (await octokit.pulls.list(query)).data.find(({ head }) => head.ref === branch);
    if (pull) return pull.number;
  }
  // Unlike `GET /user`, this answers an app's token too.
  const { login } = (await ask<{ viewer: { login: string } }>(client, "query { viewer { login } }")).viewer;
  const marker = `<!-- countersign:session ${digest([session ?? null]).slice(0, 32)} -->`;
  const find = (): Promise<number | undefined> => findIssue(client, login, marker);
  const create = async (): Promise<number> => {
    const own = await createIssue(client, session ? `session ${session}` : login, marker);
    // No lock reaches another machine. Both callers then take the older issue.
    const first = Math.min(own, (await find()) ?? own);
    if (first !== own) await octokit.issues.update({ ...repository, issue_number: own, state: "closed" });
    return first;
  };
  const lock = digest([repository, login, marker]);
  return (await find()) ?? alone(lock, async () => (await find()) ?? create(), signal);
}

async function readBranch(cwd: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const inClone = workTreesAround(cwd).length > 0;
  const [ref] = inClone ? (await runGit(cwd, ["symbolic-ref", "--quiet", "HEAD"], [1, 128])).lines : [];
  // A workflow checks a pull request out with no branch.
  return ref?.replace(/^refs\/heads\//, "") ?? env.GITHUB_HEAD_REF;
}

function ask<T>({ octokit }: Client, query: string, variables = {}): Promise<T> {
  return octokit.graphql<T>(query, variables).catch((cause: Error) => {
    if (cause.name !== "GraphqlResponseError") throw cause;
    throw new UserError(`GitHub would not say which issue is this caller's. Give --issue.\n${cause.message}`, {
      cause,
    });
  });
}

/** The oldest open issue that this account opened with the marker. Anyone who can write could edit one in. */
async function findIssue(client: Client, creator: string, marker: string): Promise<number | undefined> {
  const { octokit, repository } = client;
  const query = { ...repository, creator, state: "open", direction: "asc", per_page: 100 } as const;
  for (const { number, user, body, pull_request } of await octokit.paginate(octokit.issues.listForRepo, query)) {
    if (user?.login !== creator || pull_request || !body?.startsWith(marker)) continue;
    const variables = { ...repository, number };
    const read = await ask<{ repository: { issue: { lastEditedAt: string | null } } }>(client, EDITED, variables);
    if (read.repository.issue.lastEditedAt === null) return number;
  }
  return undefined;
}

async function createIssue({ octokit, repository }: Client, whose: string, marker: string): Promise<number> {
  const title = `Calls to approve: ${whose}`;
  const body =
    `${marker}\nCommands and tool calls are proposed here, and Countersign answers each with the lines that approve it. ` +
    "Closing this issue ends those that wait, and the next call opens another.";
  const { data } = await octokit.issues.create({ ...repository, title, body }).catch((error: Error) => {
    if (!(error.cause instanceof GitHubError && [403, 410].includes(error.cause.status))) throw error;
    throw new UserError(`No issue could be opened for the call, so give --issue. ${error.message}`, { cause: error });
  });
  return data.number;
}

/** Takes turns with this machine's other processes, as far as it can. Where it cannot, the work is done all the same. */
async function alone<T>(name: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const path = join(tmpdir(), `countersign-${name}.lock`);
  const latest = Date.now() + LOCK_MILLISECONDS;
  for (;;) {
    try {
      writeFileSync(path, "", { flag: "wx" });
      break;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") return work();
      const taken = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
      if (Date.now() > Math.min(latest, taken + LOCK_MILLISECONDS)) break;
      await sleep(50, undefined, { signal });
    }
  }
  try {
    return await work();
  } finally {
    // Another user's file cannot be removed.
    await rm(path, { force: true }).catch(() => {});
  }
}

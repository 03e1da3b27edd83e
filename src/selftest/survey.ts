import type { Client } from "../client/connect.ts";
import { WORKFLOWS } from "../core/action/workflow.ts";
import { UserError } from "../core/errors.ts";
import { SHARED_REPOSITORY } from "../core/github-site.ts";
import { printable } from "../core/printable.ts";
import { gateIssueMarker } from "../markdown/markers.ts";
import { BODY, BRANCHES, EXPERIMENT_RULESET, GATE_RULESET, TITLE, WORKFLOW } from "./marks.ts";
import { Declined, orDeclined } from "./requests.ts";

/** The README that GitHub writes holds the repository's name and description, and no more. */
const FIRST_README_BYTES = 512;

export type MergeMethod = "squash" | "merge" | "rebase";

export interface Site {
  id: number;
  defaultBranch: string;
  methods: MergeMethod[];
  /** That of a GitHub Enterprise Server. */
  serverVersion: string | null;
}

/** What a run has made, and that can be removed or closed. */
interface Leftovers {
  rulesets: number[];
  threads: { number: number; isPull: boolean }[];
  branches: string[];
}

/** Refuses a repository or a token with which the story cannot be played. Nothing is written. */
export async function readSite({ octokit, repository }: Client): Promise<Site> {
  const name = `${repository.owner}/${repository.repo}`;
  const found = await orDeclined([404], octokit.repos.get(repository));
  if (found instanceof Declined) {
    throw new UserError(`The token sees no repository ${name}. Create it empty, and install the App there.`);
  }
  const { data, headers } = found;
  if (data.full_name.toLowerCase() !== name.toLowerCase()) {
    throw new UserError(`${name} has moved to ${printable(data.full_name)}. Give that name, if you mean it.`);
  }
  if (data.name.toLowerCase() === SHARED_REPOSITORY) {
    throw new UserError(`A policy in ${name} would be that of the whole account. Use a repository of another name.`);
  }
  if (data.archived) throw new UserError(`${name} is archived, so nothing can be written there. Use a new repository.`);
  const role = await orDeclined(
    [403],
    octokit.users
      .getAuthenticated()
      .then(({ data: { login } }) => octokit.repos.getCollaboratorPermissionLevel({ ...repository, username: login })),
  );
  if (role instanceof Declined || role.data.permission !== "admin" || role.data.user?.type !== "User") {
    throw new UserError(
      `The token has to be that of a person who is an admin of ${name}: it writes a ruleset, and approves.`,
    );
  }
  return {
    id: data.id,
    defaultBranch: data.default_branch,
    methods: (["squash", "merge", "rebase"] as const).filter(
      (method) => data[method === "merge" ? "allow_merge_commit" : (`allow_${method}_merge` as const)] !== false,
    ),
    serverVersion: headers["x-github-enterprise-version"]?.toString() ?? null,
  };
}

/** Refuses the repository at the first thing in it that is not the selftest's own. Nothing is written. */
export async function survey(client: Client, { defaultBranch }: Site): Promise<Leftovers> {
  const { octokit, repository } = client;
  const all = { ...repository, per_page: 100 };
  const found: Leftovers = { rulesets: [], threads: [], branches: [] };
  const refuse = (what: string): never => {
    throw new UserError(
      `${repository.owner}/${repository.repo} holds other work: ${printable(what)}. ` +
        "Use a new, empty repository that has the App installed.",
    );
  };

  const listed = octokit.paginate.iterator(octokit.repos.listBranches, all);
  for await (const { name, commit } of each(listed)) {
    if (name.startsWith(BRANCHES) && name !== defaultBranch) found.branches.push(name);
    else if (name !== defaultBranch) refuse(`the branch ${name}`);
    const other = await findOtherCommit(client, commit.sha);
    if (other) refuse(`the commit ${other.slice(0, 7)} on ${name}`);
    if (name !== defaultBranch) continue;
    const { data } = await octokit.repos.getBranch({ ...repository, branch: name });
    if (data.protection.enabled) refuse(`a protection rule for ${name}`);
  }
  for (const { name } of (await octokit.repos.listTags({ ...repository, per_page: 1 })).data) refuse(`the tag ${name}`);

  for await (const thread of each(octokit.paginate.iterator(octokit.issues.listForRepo, { ...all, state: "all" }))) {
    const [{ number }, isPull] = [thread, Boolean(thread.pull_request)];
    // The App opens this one if an organization's policy has it stop the experiment's workflow.
    if (thread.user?.type === "Bot" && thread.body?.startsWith(gateIssueMarker(WORKFLOWS + WORKFLOW))) continue;
    if (!thread.title.startsWith(TITLE) || !thread.body?.startsWith(BODY.trim())) {
      refuse(`${isPull ? "pull request" : "issue"} #${number}`);
    }
    if (thread.state === "open") found.threads.push({ number, isPull });
  }

  const own = { ...all, includes_parents: false };
  for (const { id, name } of await octokit.paginate(octokit.repos.getRepoRulesets, own)) {
    if (name !== GATE_RULESET && name !== EXPERIMENT_RULESET) refuse(`the ruleset "${name}"`);
    found.rulesets.push(id);
  }
  return found;
}

/** Removes what this run or an earlier one left. It looks again first, since someone may have added to it. */
export async function tidy(client: Client, site: Site): Promise<void> {
  const { octokit, repository } = client;
  const { rulesets, threads, branches } = await survey(client, site);
  for (const ruleset_id of rulesets) await octokit.repos.deleteRepoRuleset({ ...repository, ruleset_id });
  for (const { number, isPull } of threads) {
    const closed = { ...repository, state: "closed" } as const;
    await (isPull
      ? octokit.pulls.update({ ...closed, pull_number: number })
      : octokit.issues.update({ ...closed, issue_number: number }));
  }
  const runs = await orDeclined([403, 404], octokit.actions.listWorkflowRuns({ ...repository, workflow_id: WORKFLOW }));
  for (const { id, status, head_branch } of runs instanceof Declined ? [] : runs.data.workflow_runs) {
    if (status === "completed" || !head_branch?.startsWith(BRANCHES)) continue;
    await orDeclined([409], octokit.actions.cancelWorkflowRun({ ...repository, run_id: id }));
  }
  for (const branch of branches) {
    const ref = { ...repository, ref: `heads/${branch}` };
    // A repository can be set to delete a merged branch by itself.
    const deleted = await orDeclined([422], octokit.git.deleteRef(ref));
    if (deleted instanceof Declined && !/does not exist/i.test(deleted.said)) {
      throw new UserError(`GitHub does not let ${printable(branch)} be deleted: ${printable(deleted.said)}.`);
    }
  }
}

async function findOtherCommit(client: Client, tip: string): Promise<string | null> {
  const { octokit, repository } = client;
  const commits = octokit.paginate.iterator(octokit.repos.listCommits, { ...repository, sha: tip, per_page: 100 });
  for await (const { sha, commit, parents } of each(commits)) {
    if (commit.message.startsWith(TITLE)) continue;
    if (parents.length > 0 || !(await isFirstReadme(client, commit.tree.sha))) return sha;
  }
  return null;
}

async function isFirstReadme({ octokit, repository }: Client, tree_sha: string): Promise<boolean> {
  const { tree } = (await octokit.git.getTree({ ...repository, tree_sha })).data;
  return tree.every(({ path, size = Infinity }) => path === "README.md" && size <= FIRST_README_BYTES);
}

async function* each<T>(pages: AsyncIterable<{ data: T[] }>): AsyncGenerator<T> {
  for await (const { data } of pages) yield* data;
}

import { randomBytes } from "node:crypto";
import type { Client } from "../client/connect.ts";
import { BODY, BRANCHES, TITLE } from "./marks.ts";
import { Declined, orDeclined, type Waiting, watch } from "./requests.ts";
import type { MergeMethod, Site } from "./survey.ts";

/** For what may rightly never come. */
const BRIEF_MILLISECONDS = 15_000;

export interface Commit {
  sha: string;
  tree: string;
}

export interface Pull {
  number: number;
  branch: string;
  head: Commit;
}

/** The scratch repository in one run. Whatever is made through it bears the marks by which a later run knows it. */
export class Scratch {
  /** Keeps this run's branches and files apart from those of earlier ones. */
  readonly run = randomBytes(4).toString("hex");

  constructor(
    readonly client: Client,
    readonly site: Site,
    readonly waiting: Waiting,
  ) {}

  watch<T>(awaited: string, look: () => Promise<T>, isDone?: (seen: T) => unknown): Promise<T> {
    return watch(this.client, this.waiting, awaited, look, isDone);
  }

  watchBriefly<T>(awaited: string, look: () => Promise<T>, isDone?: (seen: T) => unknown): Promise<T> {
    const timeout = Math.min(this.waiting.timeout, BRIEF_MILLISECONDS);
    return watch(this.client, { ...this.waiting, timeout }, awaited, look, isDone);
  }

  path(name: string): string {
    return `selftest/${this.run}/${name}`;
  }

  /** On the default branch. It is the one way to write that works in an empty repository, where git data answers 409. */
  async putFile(path: string, text: string): Promise<void> {
    const { octokit, repository } = this.client;
    const old = await orDeclined([404], octokit.repos.getContent({ ...repository, path }));
    const file = old instanceof Declined || !("content" in old.data) ? undefined : old.data;
    if (file && Buffer.from(file.content, "base64").toString() === text) return;
    const change = { message: `${TITLE}write ${path}`, content: Buffer.from(text).toString("base64"), sha: file?.sha };
    await octokit.repos.createOrUpdateFileContents({ ...repository, path, ...change });
  }

  async readCommit(ref = `heads/${this.site.defaultBranch}`): Promise<Commit> {
    const { data } = await this.client.octokit.repos.getCommit({ ...this.client.repository, ref });
    return { sha: data.sha, tree: data.commit.tree.sha };
  }

  /** Writes `files` into this run's folder, over the first parent's tree. A file is its text, or a blob that exists. */
  async commit(
    what: string,
    parents: [Commit, ...Commit[]],
    files: Record<string, string | { sha: string }>,
  ): Promise<Commit> {
    const { octokit, repository } = this.client;
    const entries = Object.entries(files).map(([name, file]) => ({
      ...({ path: this.path(name), mode: "100644", type: "blob" } as const),
      ...(typeof file === "string" ? { content: file } : file),
    }));
    const tree = (await octokit.git.createTree({ ...repository, base_tree: parents[0].tree, tree: entries })).data.sha;
    const fields = { message: TITLE + what, tree, parents: parents.map(({ sha }) => sha) };
    return { sha: (await octokit.git.createCommit({ ...repository, ...fields })).data.sha, tree };
  }

  async branch(name: string, { sha }: Commit): Promise<string> {
    const branch = `${BRANCHES}${this.run}/${name}`;
    await this.client.octokit.git.createRef({ ...this.client.repository, ref: `refs/heads/${branch}`, sha });
    return branch;
  }

  async push(pull: Pull, head: Commit): Promise<Pull> {
    const ref = `heads/${pull.branch}`;
    await this.client.octokit.git.updateRef({ ...this.client.repository, ref, sha: head.sha, force: true });
    return { ...pull, head };
  }

  async openPull(name: string, head: Commit, base = this.site.defaultBranch): Promise<Pull> {
    const branch = await this.branch(name, head);
    const fields = { title: TITLE + name, body: `${BODY}Made by \`countersign selftest\`.`, head: branch, base };
    return {
      number: (await this.client.octokit.pulls.create({ ...this.client.repository, ...fields })).data.number,
      branch,
      head,
    };
  }

  async openIssue(name: string, text: string): Promise<number> {
    const fields = { title: TITLE + name, body: BODY + text };
    return (await this.client.octokit.issues.create({ ...this.client.repository, ...fields })).data.number;
  }

  async addRuleset(ruleset: object): Promise<void> {
    const route: string = "POST /repos/{owner}/{repo}/rulesets";
    await this.client.octokit.request(route, { ...this.client.repository, ...ruleset });
  }

  /**
   * Asks for the merge, and gives the id of the commit that landed. GitHub works out in the background whether a pull
   * request can merge, so it gets a little time to come to `state` first.
   */
  async merge(pull: Pull, method = this.site.methods[0], state = /^(?!unknown)/): Promise<string | Declined> {
    const { octokit, repository } = this.client;
    const which = { ...repository, pull_number: pull.number };
    await this.watchBriefly(
      `GitHub to say whether #${pull.number} can merge`,
      () => octokit.pulls.get(which),
      ({ data }) => data.head.sha === pull.head.sha && state.test(data.mergeable_state),
    );
    const how = {
      sha: pull.head.sha,
      merge_method: method as MergeMethod,
      commit_title: `${TITLE}merge #${pull.number}`,
    };
    const merged = await orDeclined([405], octokit.pulls.merge({ ...which, ...how }));
    return merged instanceof Declined ? merged : merged.data.sha;
  }
}

/** Whether GitHub refused a merge because of a required check, and not for some other reason. */
export function isOverCheck({ said }: Declined): boolean {
  return /status check/i.test(said);
}

import type { Oid } from "../../core/ids.ts";
import type { Clone } from "./clone.ts";
import type { Files } from "./fast-import-commit.ts";
import { type Comment, PullRequest } from "./pull-request.ts";
import { RestClient } from "./rest-client.ts";
import { Thread } from "./thread.ts";

/** The repository in which scripted users act. */
export interface Stage {
  repositoryUrl: string;
  clone: Clone;
  /** Awaited after each step, so that the next one starts when the App has caught up. */
  settle(): Promise<void>;
}

export interface PullRequestOptions {
  base?: string;
  title?: string;
  body?: string;
  draft?: boolean;
}

/** A person or an agent with a token, who does only what git and GitHub's REST API let them do. */
export class User {
  private readonly rest: RestClient;

  constructor(
    private readonly stage: Stage,
    readonly token: string,
  ) {
    this.rest = new RestClient(stage.repositoryUrl, token);
  }

  /** Makes a commit without pushing it. */
  commit(parents: readonly Oid[], files: Files, message = "Update the code"): Promise<Oid> {
    return this.stage.clone.commit({ parents, files, message, author: this.token.replace(/\+app$/, "") });
  }

  /** Points a branch at a commit, by force if need be. */
  async setBranch(branch: string, commit: Oid): Promise<Oid> {
    await this.stage.clone.push(this.token, branch, commit);
    await this.stage.settle();
    return commit;
  }

  /** Pushes one new commit on top of a branch. */
  async push(branch: string, files: Files, message?: string): Promise<Oid> {
    return this.setBranch(branch, await this.commit([this.stage.clone.tip(branch)], files, message));
  }

  /** Pushes a merge of `from` into a branch, with `files` edited in the merge commit. `from` wins any conflict. */
  async pushMerge(branch: string, from: string, files: Files = {}): Promise<Oid> {
    const { clone } = this.stage;
    const [ours, theirs] = [clone.tip(branch), clone.tip(from)];
    const edits = [...(await clone.edits(ours, theirs)), ...(Array.isArray(files) ? files : Object.entries(files))];
    return this.setBranch(branch, await this.commit([ours, theirs], edits, `Merge ${from} into ${branch}`));
  }

  /** Replaces a branch with one commit on top of `onto` that makes the same edits. */
  async rebase(branch: string, onto = "main", message?: string): Promise<Oid> {
    const { clone } = this.stage;
    const edits = await clone.edits(clone.tip(onto), clone.tip(branch));
    return this.setBranch(branch, await this.commit([clone.tip(onto)], edits, message));
  }

  /** Opens a pull request from a branch that is already pushed. */
  async open(
    branch: string,
    { base = "main", title = branch, body, draft }: PullRequestOptions = {},
  ): Promise<PullRequest> {
    const { number } = await this.send<{ number: number }>("POST", "/pulls", {
      head: branch,
      base,
      title,
      body,
      draft,
    });
    return new PullRequest(this.rest, number, branch);
  }

  /** Pushes a new branch with one commit and opens a pull request from it. */
  async propose(branch: string, files: Files, options: PullRequestOptions = {}): Promise<PullRequest> {
    const base = this.stage.clone.tip(options.base ?? "main");
    await this.setBranch(branch, await this.commit([base], files, options.title));
    return this.open(branch, options);
  }

  async edit(pull: PullRequest, fields: PullRequestOptions & { state?: "open" | "closed" }): Promise<void> {
    await this.send("PATCH", `/pulls/${pull.number}`, fields);
  }

  close(pull: PullRequest): Promise<void> {
    return this.edit(pull, { state: "closed" });
  }

  reopen(pull: PullRequest): Promise<void> {
    return this.edit(pull, { state: "open" });
  }

  async updateBranch(pull: PullRequest): Promise<void> {
    await this.send("PUT", `/pulls/${pull.number}/update-branch`, {});
    await this.stage.clone.fetch();
  }

  async merge(pull: PullRequest, method: "merge" | "squash" | "rebase" = "merge"): Promise<void> {
    await this.send("PUT", `/pulls/${pull.number}/merge`, { merge_method: method });
    await this.stage.clone.fetch();
  }

  async openIssue(body: string, title = "A task"): Promise<Thread> {
    const { number } = await this.send<{ number: number }>("POST", "/issues", { title, body });
    return new Thread(this.rest, number);
  }

  async editIssue(issue: Thread, fields: { title?: string; body?: string; state?: "open" | "closed" }): Promise<void> {
    await this.send("PATCH", `/issues/${issue.number}`, fields);
  }

  comment(thread: Thread, body: string): Promise<Comment> {
    return this.send("POST", `/issues/${thread.number}/comments`, { body });
  }

  /** Pastes what the newest draft says to paste, for these agents. */
  async accept(issue: Thread, agents?: string): Promise<Comment> {
    const { lineToCopy } = await issue.draft();
    return this.comment(issue, agents ? lineToCopy.replace(/@.*/, agents) : lineToCopy);
  }

  /** Only an app can do this. */
  async reportCheck(commit: Oid, name: string, conclusion = "success"): Promise<void> {
    await this.send("POST", "/check-runs", { name, head_sha: commit, conclusion });
  }

  /** Pastes what the check says to paste. */
  async approve(pull: PullRequest, checkName?: string): Promise<Comment> {
    const { linesToCopy, summary } = await pull.check(checkName);
    if (!linesToCopy.includes("/approve")) throw new Error(`The check offers nothing to approve with:\n${summary}`);
    return this.comment(pull, linesToCopy);
  }

  async editComment({ id }: Comment, body: string): Promise<void> {
    await this.send("PATCH", `/issues/comments/${id}`, { body });
  }

  async deleteComment({ id }: Comment): Promise<void> {
    await this.send("DELETE", `/issues/comments/${id}`);
  }

  review(pull: PullRequest, event: "APPROVE" | "COMMENT" | "REQUEST_CHANGES", body?: string): Promise<{ id: number }> {
    return this.send("POST", `/pulls/${pull.number}/reviews`, { event, body });
  }

  /** Any other request, to a path under the repository's URL. */
  async send<T>(method: string, path: string, body?: object): Promise<T> {
    const answer = await this.rest.request<T>(method, path, body);
    await this.stage.settle();
    return answer;
  }
}

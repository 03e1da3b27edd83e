import type { Oid } from "../../core/ids.ts";
import { type Check, type CheckRun, readCheck } from "./read-check.ts";
import type { RestClient } from "./rest-client.ts";

const APP_LOGIN = "countersign[bot]";
const STATUS_MARKER = "<!-- countersign:status -->";

export interface Comment {
  id: number;
  body: string;
  user: { login: string };
}

/** How the App answered a comment. */
export interface Answer {
  thumbsUp: boolean;
  replies: string[];
}

export interface PullRequestState {
  state: "open" | "closed";
  merged: boolean;
  head: { sha: Oid };
  base: { ref: string };
}

/** What anyone who opens a pull request's page can see. */
export class PullRequest {
  constructor(
    private readonly rest: RestClient,
    readonly number: number,
    readonly branch: string,
  ) {}

  state(): Promise<PullRequestState> {
    return this.rest.request("GET", `/pulls/${this.number}`);
  }

  /** The run that counts: the newest of its name on the head. */
  async check(name = "countersign"): Promise<Check> {
    const { head } = await this.state();
    const check = (await this.checksOn(head.sha, name)).at(-1);
    if (!check) throw new Error(`Pull request ${this.number} has no ${name} check on ${head.sha}.`);
    return check;
  }

  /** Every run of that name on a commit, oldest first. */
  async checksOn(commit: Oid, name = "countersign"): Promise<Check[]> {
    const path = `/commits/${commit}/check-runs?filter=all&check_name=${encodeURIComponent(name)}`;
    const runs = await this.rest.list<CheckRun>(path, "check_runs");
    return runs.map(readCheck).sort((a, b) => a.id - b.id);
  }

  comments(): Promise<Comment[]> {
    return this.rest.list(`/issues/${this.number}/comments`);
  }

  async statusComments(): Promise<Comment[]> {
    return (await this.comments()).filter(({ user, body }) => user.login === APP_LOGIN && isStatus(body));
  }

  async replies(): Promise<Comment[]> {
    return (await this.comments()).filter(({ user, body }) => user.login === APP_LOGIN && !isStatus(body));
  }

  /** The App's reaction to a comment, and whatever it has replied since. */
  async answerTo({ id }: Comment): Promise<Answer> {
    const reactions = await this.rest.list<{ content: string; user: { login: string } }>(
      `/issues/comments/${id}/reactions`,
    );
    return {
      thumbsUp: reactions.some(({ content, user }) => content === "+1" && user.login === APP_LOGIN),
      replies: (await this.replies()).filter((reply) => reply.id > id).map((reply) => reply.body),
    };
  }
}

function isStatus(body: string): boolean {
  return body.startsWith(STATUS_MARKER);
}

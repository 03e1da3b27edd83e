import type { Oid } from "../../core/ids.ts";
import { type Check, type CheckRun, readCheck } from "./read-check.ts";
import type { RestClient } from "./rest-client.ts";
import { Thread } from "./thread.ts";

export type { Comment } from "./thread.ts";

export interface PullRequestState {
  state: "open" | "closed";
  merged: boolean;
  head: { sha: Oid };
  base: { ref: string };
}

/** What anyone who opens a pull request's page can see. */
export class PullRequest extends Thread {
  constructor(
    rest: RestClient,
    number: number,
    readonly branch: string,
  ) {
    super(rest, number);
  }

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
}

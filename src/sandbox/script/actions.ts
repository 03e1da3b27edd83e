import { readFile } from "node:fs/promises";
import { PullRequest } from "./pull-request.ts";
import { RestClient } from "./rest-client.ts";
import type { User } from "./user.ts";

export interface WorkflowRun {
  id: number;
  status: string;
  conclusion: string | null;
  head_sha: string;
  display_title: string;
}

export interface GateAnswer {
  status: string;
  message: string;
  digest?: string;
  lines?: string[];
}

/** One repository's workflow runs, as anyone sees them, and as a step inside one does. */
export class Actions {
  private readonly rest: RestClient;

  constructor(
    private readonly api: string,
    readonly repo: string,
    readonly appUrl: () => string,
    readonly settle: () => Promise<void>,
  ) {
    this.rest = new RestClient(`${api}/repos/${repo}`, "outsider");
  }

  /** Starts a run without asking the App, and returns its id. */
  async dispatch(by: User, inputs: Record<string, string>, workflow = "deploy.yml", ref = "main"): Promise<number> {
    const path = `/actions/workflows/${workflow}/dispatches`;
    const body = { ref, inputs, return_run_details: true };
    return (await by.send<{ workflow_run_id: number }>("POST", path, body)).workflow_run_id;
  }

  runs(): Promise<WorkflowRun[]> {
    return this.rest.list("/actions/runs", "workflow_runs");
  }

  run(id: number): Promise<WorkflowRun> {
    return this.rest.request("GET", `/actions/runs/${id}`);
  }

  /** An issue's comments, and the checks on a commit, are read as a pull request's are. */
  issue(number: number): PullRequest {
    return new PullRequest(this.rest, number, "");
  }

  /** The newest issue that the App opened for runs to ask on. */
  async gateIssue(): Promise<PullRequest> {
    const issues = await this.rest.list<{ number: number; title: string }>("/issues");
    const issue = issues.find(({ title }) => title.startsWith("Countersign: dispatches of"));
    if (!issue) throw new Error(`The App has opened no issue in ${this.repo}.`);
    return this.issue(issue.number);
  }

  /** Asks once as the run's gate step would, with no time to wait. */
  async askGate(run: number): Promise<GateAnswer> {
    type Variable = "ACTIONS_ID_TOKEN_REQUEST_URL" | "ACTIONS_ID_TOKEN_REQUEST_TOKEN" | "GITHUB_EVENT_PATH";
    const gate = `${this.appUrl()}/api/gate`;
    const env = await fetchJson<Record<Variable, string>>(`${this.api}/_sandbox/runs/${run}/env`);
    const { audience } = await fetchJson<{ audience: string }>(gate);
    const { value } = await fetchJson<{ value: string }>(`${env.ACTIONS_ID_TOKEN_REQUEST_URL}&audience=${audience}`, {
      headers: { authorization: `Bearer ${env.ACTIONS_ID_TOKEN_REQUEST_TOKEN}` },
    });
    const { inputs } = JSON.parse(await readFile(env.GITHUB_EVENT_PATH, "utf8"));
    const headers = { authorization: `Bearer ${value}` };
    return fetchJson(gate, { method: "POST", headers, body: JSON.stringify({ inputs, wait: 0 }) });
  }

  async finish(run: number, conclusion: "success" | "failure"): Promise<void> {
    await new RestClient(`${this.api}/_sandbox`, "outsider").request("POST", `/runs/${run}/finish`, { conclusion });
    await this.settle();
  }
}

async function fetchJson<T>(url: string, request?: RequestInit): Promise<T> {
  const response = await fetch(url, request);
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
  return (await response.json()) as T;
}

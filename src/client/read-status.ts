import type { Client } from "./connect.ts";
import type { EXIT } from "./exit-codes.ts";
import { type Check, listChecks } from "./list-checks.ts";
import { nextStep } from "./next-step.ts";

export interface Status {
  pull: number;
  head: string;
  state: Exclude<keyof typeof EXIT, "timeout">;
  /** The check's conclusion. */
  verdict: string | null;
  reasons: string[];
  next: string;
  lines: string[];
  digest: string | null;
  revision: number | null;
  url: string | null;
}

const STATES: Record<string, Status["state"]> = { success: "passed", neutral: "passed", action_required: "waiting" };

/** What the App says of a pull request's current head. */
export async function readStatus(client: Client, pull: number): Promise<Status> {
  const { data } = await client.octokit.pulls.get({ ...client.repository, pull_number: pull });
  const check = await readCheck(client, pull, data.head.sha);
  const reasons = check?.report.reasons ?? [];
  const status: Status = {
    pull,
    head: data.head.sha,
    state: check ? (STATES[check.conclusion] ?? "blocked") : "pending",
    verdict: check?.conclusion ?? null,
    reasons,
    next: nextStep(reasons),
    lines: check?.report.lines ?? [],
    digest: check?.digest ?? null,
    revision: check?.revision ?? null,
    url: check?.url ?? null,
  };
  if (data.merged) return { ...status, state: status.state === "passed" ? "passed" : "closed", next: "It is merged." };
  if (data.state === "closed") return { ...status, state: "closed", lines: [], next: "It was closed without a merge." };
  if (!check) return { ...status, next: `Wait. App ${client.appId} has not judged this commit yet.` };
  if (check.conclusion === "neutral") return { ...status, next: "The policy only observes, so nothing blocks it." };
  return status;
}

async function readCheck(client: Client, pull: number, head: string): Promise<Check | undefined> {
  for (const name of ["countersign", "countersign/other-base"]) {
    const [check] = await listChecks(client, head, name);
    if (check?.report.thread === pull) return check;
  }
  return undefined;
}

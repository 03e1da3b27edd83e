import { OTHER_BASE_CHECK, REQUIRED_CHECK } from "../core/verdict/standing.ts";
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
  const all = await listChecks(client, head);
  const newest = all.filter(
    (check) =>
      [REQUIRED_CHECK, OTHER_BASE_CHECK].includes(check.name) && check === all.find(({ name }) => name === check.name),
  );
  // After a retarget it has a run of each name, and the one that it left shows no digest.
  const own = newest.filter(({ report }) => report.thread === pull);
  if (own.length > 0) return own.find(({ digest }) => digest) ?? own[0];
  // One run speaks for all the open pull requests at a commit. One left behind by another says nothing of this one.
  for (const check of newest) {
    const { data } = await client.octokit.pulls.get({ ...client.repository, pull_number: check.report.thread });
    if (data.state !== "open" || data.head.sha !== head) continue;
    const reasons = check.report.reasons.includes("shared-head") ? ["shared-head"] : check.report.reasons;
    return { ...check, digest: null, revision: null, report: { thread: pull, reasons, lines: [] } };
  }
  return undefined;
}

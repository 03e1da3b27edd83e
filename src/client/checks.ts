import { printable } from "../core/printable.ts";
import { type Report, readReport } from "../core/verdict/report.ts";
import { OTHER_BASE_CHECK, REQUIRED_CHECK } from "../core/verdict/standing.ts";
import type { ReasonCode } from "../core/verdict/verdict.ts";
import type { Client } from "./connect.ts";
import type { EXIT } from "./errors.ts";

/** One of the App's check runs. */
export interface Check {
  id: number;
  name: string;
  /** Null while a call waits. */
  conclusion: string | null;
  title: string;
  summary: string;
  url: string | null;
  digest: string | null;
  revision: number | null;
  report: Report;
}

/** The App's runs on a commit, newest first. It reads no further than the page with one that is `sought`. */
export async function listChecks(
  { octokit, repository, appId }: Client,
  ref: string,
  name?: string,
  sought: (check: Check) => boolean = () => false,
): Promise<Check[]> {
  const query = { ...repository, ref, check_name: name, app_id: appId, filter: "all", per_page: 100 } as const;
  const checks = await octokit.paginate(octokit.checks.listForRef, query, ({ data }, done) => {
    const page = data
      .filter((run) => run.app?.id === appId && run.head_sha === ref)
      .flatMap(({ id, name, conclusion, output, html_url: url, external_id }) => {
        const summary = output.summary ?? "";
        const report = readReport(summary);
        if (!report) return [];
        const [, digest = null, revision] = /^([0-9a-f]{64})@(\d+)$/.exec(external_id ?? "") ?? [];
        const title = output.title ?? "";
        return [
          { id, name, conclusion, title, summary, url, digest, revision: revision ? Number(revision) : null, report },
        ];
      });
    if (page.some(sought)) done();
    return page;
  });
  return checks.sort((a, b) => b.id - a.id);
}

export interface Status extends Pick<Check, "digest" | "revision" | "url"> {
  pull: number;
  head: string;
  state: Exclude<keyof typeof EXIT, "timeout">;
  /** The check's conclusion. */
  verdict: string | null;
  reasons: string[];
  next: string;
  lines: string[];
  denials: NonNullable<Report["denials"]>;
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
    state: check ? (STATES[check.conclusion ?? ""] ?? "blocked") : "pending",
    verdict: check?.conclusion ?? null,
    reasons,
    next: nextStep(reasons),
    lines: check?.report.lines ?? [],
    denials: check?.report.denials ?? [],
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
  const all = (await listChecks(client, head)).filter(({ conclusion }) => conclusion);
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

/** Lines for a terminal. A reason is a person's text, so each of its lines is marked as quoted. */
export function describeDenials(denials: Report["denials"] = []): string[] {
  return denials
    .flatMap(({ by, why }) => [
      `Denied by ${by}${why && ":"}`,
      ...(why ? why.split("\n") : []).map((line) => `> ${line}`),
    ])
    .map(printable);
}

const REAPPROVE = "Ask an approver to comment with the new lines, and push nothing more.";

const STEPS: Record<ReasonCode, string> = {
  authorized: "It can be merged as it is. Any further change needs a new approval.",
  "not-governed": "It needs no approval from Countersign.",
  "approval-needed": "Ask an approver to comment with the lines, and push nothing more.",
  "approval-expired": `The approval has expired. ${REAPPROVE}`,
  "obligation-open": "Get the required checks to succeed on this commit.",
  "no-criterion": "Take out the changes that no criterion covers, or ask an approver to allow them with the lines.",
  "call-denied": "Do without this call, or ask a maintainer to change the policy.",
  "no-capability": "Take out what this agent may not change, or ask a maintainer to change the policy.",
  "objective-inactive": "Ask an approver to accept an objective that names this agent, and close it from the body.",
  "digest-mismatch": `The change is not the one that was approved. ${REAPPROVE}`,
  "revision-mismatch": `The contract changed after the approval. ${REAPPROVE}`,
  "session-mismatch": `The approval belongs to an earlier session. ${REAPPROVE}`,
  denied: "Stop, and read the denial. No push lifts it.",
  "policy-invalid":
    "If this pull request changes the policy, mend that change. Otherwise ask a maintainer for the fix that the check gives.",
  "ambiguous-merge-base": "Rebase onto the base branch.",
  "rebase-needed": "Squash the branch into one commit, and rebase that onto the base branch.",
  "shared-head": "Another open pull request has this head commit. Close one of them, or get both approved.",
  "too-large": "It is past a limit. Read the check, which names the limit and the way out.",
  "cannot-evaluate": "Wait. The App could not read GitHub, and tries again by itself.",
};

/** What to do about the worst reason, which comes first. A denial outranks the rest, since no other step helps. */
export function nextStep(reasons: string[]): string {
  const code = reasons.includes("denied") ? "denied" : reasons[0];
  return STEPS[code as ReasonCode] ?? "Read the check.";
}

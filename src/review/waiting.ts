import { GitHubError } from "../core/errors.ts";
import type { Digest, Oid } from "../core/ids.ts";
import { groupBy } from "../core/lists.ts";
import { isAsked, waitsForYes } from "../core/verdict/asks.ts";
import type { Report } from "../core/verdict/report.ts";
import { OTHER_BASE_CHECK, REQUIRED_CHECK } from "../core/verdict/standing.ts";
import { callLine, readArguments } from "../markdown/render-arguments.ts";
import { listCallCommits, listOpenPulls, listRuns, type Pull, type Run } from "./find-runs.ts";
import { type Desk, type Failure, failureOf, type Gated } from "./repositories.ts";

const REPOSITORIES_AT_ONCE = 4;
const CALL_KINDS = ["dispatch", "command", "tool"] as const;

/** A proposal that a person's yes would help, as the App's newest check run has it. Its texts are other people's. */
export interface Waiting extends Pick<Report, "lines" | "reasons"> {
  repository: string;
  number: number;
  kind: "pull_request" | (typeof CALL_KINDS)[number];
  title: string;
  url: string | null;
  draft: boolean;
  /** The head, or where a call's check is. */
  commit: Oid;
  run: number;
  summary: string;
  digest: Digest;
  revision: number;
  report: Report;
  since: number;
}

/** `approved` is the digest that the caller last approved. If it is today's, the approval has lapsed: `again`. */
export interface InboxItem extends Waiting {
  look: "first" | "changed" | "again";
  approved: Digest | null;
}

/** What waits for the caller, by repository and oldest first. */
export async function readInbox(desk: Desk, now = Date.now()): Promise<{ waiting: InboxItem[]; failures: Failure[] }> {
  const failures = [...desk.failures];
  const waiting: InboxItem[] = [];
  const memberships = new Map<string, Promise<boolean>>();
  const left = desk.repositories.values();
  const work = async (): Promise<void> => {
    for (const gated of left) {
      try {
        for (const one of await readWaiting(gated, { now }))
          if (await waitsFor(desk.viewer, gated, one, memberships)) waiting.push(asSeenBy(desk.viewer.id, one));
      } catch (error) {
        failures.push(failureOf(gated.name, error));
      }
    }
  };
  await Promise.all(Array.from({ length: REPOSITORIES_AT_ONCE }, work));
  const byName = (a: { repository: string }, b: { repository: string }): number =>
    a.repository.localeCompare(b.repository, "en");
  waiting.sort((a, b) => byName(a, b) || a.since - b.since || a.number - b.number || a.run - b.run);
  return { waiting, failures: failures.sort(byName) };
}

/** What waits for anyone in a repository, or in one of its threads. With `all`, also what a yes would not help. */
export async function readWaiting(
  { name: repository, client }: Gated,
  { number, all, now = Date.now() }: { number?: number; all?: boolean; now?: number } = {},
): Promise<Waiting[]> {
  const pulls = await listOpenPulls(client, number);
  const heads = await listRuns(
    client,
    pulls.map(({ headRefOid }) => headRefOid),
    "LATEST",
  );
  const calls = await listRuns(client, await listCallCommits(client, now, number), "ALL");
  const byNumber = new Map(pulls.map((pull) => [pull.number, pull]));

  const found = new Map<string, Waiting>();
  const add = (run: Run, kind: Waiting["kind"], pull?: Pull): void => {
    const { id, commit, conclusion, summary, report } = run;
    const [, digest, revision] = /^([0-9a-f]{64})@(\d+)$/.exec(run.externalId) ?? [];
    if (!report || !digest || report.thread !== (number ?? report.thread)) return;
    const { thread, reasons, lines, asks, proposal } = report;
    const passes = conclusion === "success" || conclusion === "neutral";
    if (!all && (passes || !waitsForYes(reasons) || lines.length === 0 || (proposal && !asks))) return;
    const key = proposal ?? `${thread} ${digest}`;
    if (found.has(key)) return;
    found.set(key, {
      repository,
      number: thread,
      kind,
      title: pull?.title ?? asks?.name ?? "",
      url: pull?.url ?? run.url,
      draft: pull?.isDraft ?? false,
      commit,
      run: id,
      summary,
      digest: digest as Digest,
      revision: Number(revision),
      lines,
      reasons,
      report,
      since: asks?.since ?? run.startedAt ?? now,
    });
  };
  for (const run of newest(heads, ({ commit, name }) => `${commit} ${name}`)) {
    const pull = byNumber.get(run.report?.thread ?? 0);
    if (pull?.headRefOid === run.commit && [REQUIRED_CHECK, OTHER_BASE_CHECK].includes(run.name))
      add(run, "pull_request", pull);
  }
  // A run of version 0.1.0 does not name its proposal, so a later one that does can only be matched by its digest.
  const byDigest = newest(
    calls,
    ({ commit, report, externalId }) => `${commit} ${report?.thread} ${externalId.slice(0, 64)}`,
  );
  for (const run of newest(byDigest, ({ commit, report, id }) => `${commit} ${report?.proposal ?? id}`)) {
    const kind = CALL_KINDS.find((one) => run.name === `${REQUIRED_CHECK}/${one}`);
    if (kind && run.report?.execution?.stage === "pending") add(run, kind);
  }
  return [...found.values()];
}

/** Its title or, for a call whose check shows the arguments, the whole call. A check never shows redacted ones. */
export function captionOf({ kind, title, summary }: Waiting): string {
  const action = kind !== "pull_request" && readArguments(summary);
  return action ? callLine(action) : title;
}

function newest(runs: Run[], keyOf: (run: Run) => string): Run[] {
  return [...groupBy(runs, keyOf).values()].map(([first]) => first as Run);
}

export function asSeenBy(viewer: number, waiting: Waiting): InboxItem {
  const approved = waiting.report.asks?.earlier.find(({ by }) => by === viewer)?.digest ?? null;
  return {
    ...waiting,
    approved,
    look: approved === null ? "first" : approved === waiting.digest ? "again" : "changed",
  };
}

/** A team is asked about once, and only if that could decide it. A check that does not say whom it asks is shown to all who can write. */
async function waitsFor(
  { id, login }: Desk["viewer"],
  { role, client }: Gated,
  { report: { asks } }: Waiting,
  memberships: Map<string, Promise<boolean>>,
): Promise<boolean> {
  if (login.endsWith("[bot]")) return false;
  if (!asks) return ["write", "maintain", "admin"].includes(role);
  if (isAsked(asks, id, { role, teams: [] })) return true;
  for (const team of asks.pool.teams) {
    if (!isAsked(asks, id, { role, teams: [team] })) continue;
    const [org = "", team_slug = ""] = team.split("/");
    const member =
      memberships.get(team) ??
      client.octokit.teams.getMembershipForUserInOrg({ org, team_slug, username: login }).then(
        ({ data }) => data.state === "active",
        // A token that may not read teams is shown too much rather than too little.
        (error: Error) => !(error.cause instanceof GitHubError && error.cause.status === 404),
      );
    memberships.set(team, member);
    if (await member) return true;
  }
  return false;
}

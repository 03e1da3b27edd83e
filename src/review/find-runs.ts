/** Where the App's check runs are, and what they say. Nothing here makes a request for each proposal. */
import { z } from "zod";
import type { Client } from "../client/connect.ts";
import { Oid } from "../core/ids.ts";
import { inBatches } from "../core/lists.ts";
import { type Report, readReport } from "../core/verdict/report.ts";
import { nodes, PAGE_INFO, type Page, page, text, timestamp } from "../github/shapes.ts";
import { isStatusComment } from "../markdown/markers.ts";
import { query } from "./query.ts";

/** GitHub calls a run that is still in progress stale after as long. */
const CALL_DAYS = 14;
const DAY = 86_400_000;
const COMMITS_AT_ONCE = 50;

const PULL = "number title url isDraft state headRefOid";
const pull = z.object({
  number: z.int(),
  title: text,
  url: z.string(),
  isDraft: z.boolean(),
  state: z.string(),
  headRefOid: Oid,
});
export type Pull = z.infer<typeof pull>;

function inRepository(fields: string, variables = ""): string {
  return `query($owner: String!, $repo: String!${variables}) { repository(owner: $owner, name: $repo) { ${fields} } }`;
}

const OPEN = inRepository(
  `pullRequests(states: [OPEN], first: 100, after: $after) { ${PAGE_INFO} nodes { ${PULL} } }`,
  ", $after: String",
);
const THREAD = inRepository(
  `issueOrPullRequest(number: $number) { ... on PullRequest { ${PULL} } }`,
  ", $number: Int!",
);

export async function listOpenPulls({ octokit, repository }: Client, number?: number): Promise<Pull[]> {
  if (number !== undefined) {
    const shape = z.object({ repository: z.object({ issueOrPullRequest: pull.nullable().catch(null) }) });
    const found = (await query(octokit, THREAD, { ...repository, number }, shape)).repository.issueOrPullRequest;
    return found?.state === "OPEN" ? [found] : [];
  }
  const shape = z.object({ repository: z.object({ pullRequests: page(pull) }) });
  const pulls: Pull[] = [];
  let after: string | null = null;
  do {
    const found: Page<Pull> = (await query(octokit, OPEN, { ...repository, after }, shape)).repository.pullRequests;
    pulls.push(...found.nodes);
    after = found.next;
  } while (after !== null);
  return pulls;
}

/**
 * The commits that may have a call's check: those that a proposal names, and those in the App's comments that ask for an
 * approval. Anyone can write or edit a comment, so these only say where to look.
 */
export async function listCallCommits(
  { octokit, repository, appId }: Client,
  now: number,
  number?: number,
): Promise<Oid[]> {
  type Comment = { body?: string; performed_via_github_app?: { id: number } | null };
  const commitsIn = ({ body = "", performed_via_github_app: app }: Comment): string[] => {
    const asks =
      app?.id === appId && isStatusComment(body) && body.includes("/execution/") && body.includes("/approve ");
    const source = asks ? body : (/^\/countersign propose .*/m.exec(body)?.[0].slice(0, 200) ?? "");
    return source.match(/\b[0-9a-f]{40}\b/g) ?? [];
  };
  const hints = ({ data }: { data: Comment[] }): string[] => data.flatMap(commitsIn);
  const since = `${new Date(now - CALL_DAYS * DAY).toISOString().slice(0, 10)}T00:00:00Z`;
  const all = { ...repository, per_page: 100 };
  const found = await (number === undefined
    ? octokit.paginate(octokit.issues.listCommentsForRepo, { ...all, since }, hints)
    : octokit.paginate(octokit.issues.listComments, { ...all, issue_number: number }, hints));
  return [...new Set(found)] as Oid[];
}

export interface Run {
  id: number;
  commit: Oid;
  name: string;
  /** In lower case. Null while a call waits. */
  conclusion: string | null;
  externalId: string;
  summary: string;
  report: Report | null;
  startedAt: number | null;
  /** Its thread's address. */
  url: string | null;
}

const run = z.object({
  databaseId: z.number(),
  name: z.string(),
  conclusion: z.string().nullable(),
  externalId: text,
  summary: text,
  startedAt: timestamp.nullable(),
  detailsUrl: z.string().nullable(),
});
const suite = z.object({ app: z.object({ databaseId: z.number() }).nullable(), checkRuns: page(run).nullable() });
const commits = z.object({
  repository: z.record(z.string(), z.object({ checkSuites: nodes(suite).nullish() }).nullable()),
});

/** The App's runs at these commits, newest first. `LATEST` leaves one of each name, and calls share their names. */
export async function listRuns(client: Client, oids: Oid[], which: "ALL" | "LATEST"): Promise<Run[]> {
  const { octokit, repository, appId } = client;
  const fragment = `fragment runs on Commit { checkSuites(first: 5, filterBy: { appId: ${appId} }) { nodes { app { databaseId }
    checkRuns(first: ${which === "ALL" ? 100 : 10}, after: $after, filterBy: { checkType: ${which} }) {
      ${PAGE_INFO} nodes { databaseId name conclusion externalId summary startedAt detailsUrl }
    }
  } } }`;
  const runs: Run[] = [];
  const read = async (batch: Oid[], after: string | null): Promise<void> => {
    const objects = batch.map((oid, index) => `c${index}: object(oid: "${oid}") { ...runs }`).join(" ");
    const asked = `${inRepository(objects, ", $after: String")} ${fragment}`;
    const found = (await query(octokit, asked, { ...repository, after }, commits)).repository;
    for (const [index, commit] of batch.entries()) {
      for (const { app, checkRuns } of found[`c${index}`]?.checkSuites ?? []) {
        if (app?.databaseId !== appId || !checkRuns) continue;
        for (const { databaseId: id, conclusion, detailsUrl: url, ...rest } of checkRuns.nodes)
          runs.push({
            ...rest,
            id,
            commit,
            url,
            conclusion: conclusion?.toLowerCase() ?? null,
            report: readReport(rest.summary),
          });
        if (checkRuns.next !== null) await read([commit], checkRuns.next);
      }
    }
  };
  for (const batch of inBatches([...new Set(oids)], COMMITS_AT_ONCE)) await read(batch, null);
  return runs.sort((a, b) => b.id - a.id);
}

import { z } from "zod";
import type { Oid } from "../core/ids.ts";
import { readReport } from "../core/verdict/report.ts";
import { OTHER_BASE_CHECK, type Place, REQUIRED_CHECK } from "../core/verdict/standing.ts";
import type { RepositoryConnection } from "./connection.ts";
import { queryObjects } from "./read-objects.ts";
import { nodes, text } from "./shapes.ts";

const AT_ONCE = 50;
const NAMES = [REQUIRED_CHECK, OTHER_BASE_CHECK];
/** The conclusions that satisfy a required check. */
const PASSING = ["SUCCESS", "NEUTRAL", "SKIPPED"];

export interface Green extends Place {
  run: number;
  /** The pull request whose verdict it shows. */
  number: number;
}

const run = z.object({ databaseId: z.number(), conclusion: z.string().nullable(), summary: text });
const suites = nodes(z.object({ checkRuns: nodes(run).nullable() })).nullish();

/** The places among these commits at which the App's newest check run passes. */
export async function readGreens(github: RepositoryConnection, app: number, commits: Oid[]): Promise<Green[]> {
  const fields = NAMES.map(
    (name, index) => `n${index}: checkSuites(first: 10, filterBy: { appId: ${app} }) { nodes {
      checkRuns(first: 10, filterBy: { checkName: "${name}", checkType: LATEST }) { nodes { databaseId conclusion summary } }
    } }`,
  );
  const greens: Green[] = [];
  for (let start = 0; start < commits.length; start += AT_ONCE) {
    const batch = commits.slice(start, start + AT_ONCE);
    const found = await queryObjects(
      github,
      batch,
      `{ ... on Commit { ${fields.join(" ")} } }`,
      z.record(z.string(), suites),
    );
    for (const [at, commit] of batch.entries()) {
      for (const [index, name] of NAMES.entries()) {
        const runs = (found[at]?.[`n${index}`] ?? []).flatMap(({ checkRuns }) => checkRuns ?? []);
        const [newest] = runs.sort((a, b) => b.databaseId - a.databaseId);
        if (!newest || !PASSING.includes(newest.conclusion ?? "")) continue;
        greens.push({ commit, name, run: newest.databaseId, number: readReport(newest.summary)?.thread ?? 0 });
      }
    }
  }
  return greens;
}

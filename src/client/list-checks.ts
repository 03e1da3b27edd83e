import { type Report, readReport } from "../core/verdict/report.ts";
import type { Client } from "./connect.ts";

/** One of the App's check runs. */
export interface Check {
  name: string;
  conclusion: string;
  title: string;
  url: string | null;
  digest: string | null;
  revision: number | null;
  report: Report;
}

/** The App's runs on a commit, newest first. */
export async function listChecks({ octokit, repository, appId }: Client, ref: string, name?: string): Promise<Check[]> {
  const query = { ...repository, ref, check_name: name, app_id: appId, filter: "all", per_page: 100 } as const;
  const runs = await octokit.paginate(octokit.checks.listForRef, query);
  return runs
    .filter((run) => run.app?.id === appId && run.head_sha === ref)
    .sort((a, b) => b.id - a.id)
    .flatMap(({ name, conclusion, output, html_url, external_id }) => {
      const report = readReport(output.summary ?? "");
      if (!report || !conclusion) return [];
      const [, digest = null, revision] = /^([0-9a-f]{64})@(\d+)$/.exec(external_id ?? "") ?? [];
      const title = output.title ?? "";
      return [{ name, conclusion, title, url: html_url, digest, revision: revision ? Number(revision) : null, report }];
    });
}

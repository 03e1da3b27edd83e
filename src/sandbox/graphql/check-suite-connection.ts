import { checkRunsOf } from "../model/check-runs.ts";
import { webUrl } from "../payloads/urls.ts";
import type { CheckRunRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { connection, type PageArguments } from "./connection.ts";

export interface CheckSuiteArguments extends PageArguments {
  filterBy?: { appId?: number | null; checkName?: string | null; checkType?: "ALL" | "LATEST" | null } | null;
}

export function checkSuiteConnection(world: World, repo: Repository, sha: string, args: CheckSuiteArguments): object {
  const runsOf = (suite: number, { filterBy }: CheckSuiteArguments): CheckRunRecord[] => {
    const filter = { name: filterBy?.checkName, appId: filterBy?.appId, latest: filterBy?.checkType !== "ALL" };
    return checkRunsOf(world, repo, sha, filter)
      .filter((run) => run.suite === suite)
      .reverse();
  };
  const runNode = (run: CheckRunRecord): object => ({
    ...run,
    ...run.output,
    databaseId: run.id,
    status: run.status.toUpperCase(),
    conclusion: run.conclusion?.toUpperCase(),
    url: webUrl(world, repo, `/runs/${run.id}`),
  });
  const suites = world.store.checkSuites.of(sha).filter((suite) => runsOf(suite.id, args).length > 0);
  return connection(world, args, suites, ({ id, app }) => ({
    databaseId: id,
    app: { databaseId: app.id, slug: app.slug },
    checkRuns: (page: CheckSuiteArguments) => connection(world, page, runsOf(id, page), runNode),
  }));
}

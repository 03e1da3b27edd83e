import { found } from "../http-error.ts";
import { checkRunsOf } from "../model/check-runs.ts";
import { landingBranchOf } from "../model/stacks.ts";
import { pullsOf } from "../model/threads.ts";
import { threadNodeId } from "../payloads/issue-payload.ts";
import { webUrl } from "../payloads/urls.ts";
import { rulesFor } from "../rules/branch-rules.ts";
import { hasPassed, requiredChecks } from "../rules/unmet-check.ts";
import type { CheckRunRecord, CheckSuiteRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { connection, type PageArguments } from "./connection.ts";
import { resolved } from "./query-error.ts";

export interface CheckSuiteArguments extends PageArguments {
  filterBy?: { appId?: number | null; checkName?: string | null; checkType?: "ALL" | "LATEST" | null } | null;
}

export function checkSuiteConnection(world: World, repo: Repository, sha: string, args: CheckSuiteArguments): object {
  const suites = world.store.checkSuites.of(sha).filter((suite) => runsOf(world, repo, suite, args).length > 0);
  return connection(world, args, suites, (suite) => suiteNode(world, repo, suite));
}

/** The newest run of each app and name. A commit with no runs has no rollup. */
export function rollupNode(world: World, repo: Repository, sha: string): object | undefined {
  const runs = checkRunsOf(world, repo, sha, { latest: true }).reverse();
  if (runs.length === 0) return undefined;
  const failed = runs.some((run) => run.conclusion && !hasPassed(run));
  return {
    state: failed ? "FAILURE" : runs.every(hasPassed) ? "SUCCESS" : "PENDING",
    contexts: (page: PageArguments) => connection(world, page, runs, (run) => runNode(world, repo, run)),
  };
}

function runsOf(
  world: World,
  repo: Repository,
  suite: CheckSuiteRecord,
  { filterBy }: CheckSuiteArguments,
): CheckRunRecord[] {
  const filter = { name: filterBy?.checkName, appId: filterBy?.appId, latest: filterBy?.checkType !== "ALL" };
  return checkRunsOf(world, repo, suite.sha, filter)
    .filter((run) => run.suite === suite.id)
    .reverse();
}

function suiteNode(world: World, repo: Repository, suite: CheckSuiteRecord): object {
  const run = suite.run === undefined ? undefined : world.store.runs.get(suite.run);
  return {
    databaseId: suite.id,
    app: { databaseId: suite.app.id, slug: suite.app.slug },
    workflowRun: run && { event: "workflow_dispatch", workflow: run.workflow },
    checkRuns: (page: CheckSuiteArguments) =>
      connection(world, page, runsOf(world, repo, suite, page), (one) => runNode(world, repo, one)),
  };
}

function runNode(world: World, repo: Repository, run: CheckRunRecord): object {
  return {
    ...run,
    ...run.output,
    __typename: "CheckRun",
    databaseId: run.id,
    status: run.status.toUpperCase(),
    conclusion: run.conclusion?.toUpperCase(),
    url: webUrl(world, repo, `/runs/${run.id}`),
    checkSuite: () => suiteNode(world, repo, found(world.store.checkSuites.get(run.suite))),
    isRequired: ({ pullRequestId, pullRequestNumber }: { pullRequestId?: string; pullRequestNumber?: number }) => {
      const pull = pullsOf(world, repo).find(
        (p) => p.number === pullRequestNumber || threadNodeId(p) === pullRequestId,
      );
      const rules = rulesFor(world, repo, landingBranchOf(world, repo, resolved(pull, "a PullRequest")));
      return requiredChecks(rules).some(
        ({ context, integration_id }) => context === run.name && (integration_id ?? run.app.id) === run.app.id,
      );
    },
  };
}

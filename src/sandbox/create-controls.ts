import { accountByLogin, COPILOT_REVIEW_APP, COPILOT_REVIEWER, MAINTAINER } from "./accounts.ts";
import { finishAttempt, startJobs } from "./actions/attempts.ts";
import { runForPush } from "./actions/dispatch-workflow.ts";
import { type IdTokenOptions, mintIdToken } from "./actions/id-tokens.ts";
import { jobEnv } from "./actions/job-env.ts";
import { getJob, getRun } from "./actions/runs.ts";
import { callerByLogin } from "./caller.ts";
import type { GitRepository, LooseObject } from "./git/git-repository.ts";
import { found, HttpError } from "./http-error.ts";
import { installationOn, setInstalled } from "./model/installations.ts";
import { moveRef } from "./model/move-ref.ts";
import { requireRole } from "./model/permissions.ts";
import { pressButton } from "./model/press-button.ts";
import { createRepository, repositoryNamed } from "./model/repositories.ts";
import { createStack } from "./model/stacks.ts";
import { addEvent, findIssue, findPull } from "./model/threads.ts";
import { webUrl } from "./payloads/urls.ts";
import { addToGroup, advanceQueue, enableQueue, type QueueProgress } from "./queue/merge-queue.ts";
import { refusesPush, refusesRewrite } from "./rules/push-rules.ts";
import type { MergeMethod, RunConclusion } from "./store/records.ts";
import type { World } from "./world.ts";

/** What a test can make happen that no API call can. A `repo` is `owner/name`, or a bare name under `acme`. */
export interface Controls {
  runs: {
    /** Starts the jobs of a run that the quirk `runsStartAtOnce` left queued. */
    start(runId: number): void;
    /** Starts the run of a workflow for a push of the whole `ref`, which no push does by itself, and gives its id. */
    forPush(repo: string, workflow: string, ref: string, login: string): Promise<number>;
    finish(runId: number, conclusion: RunConclusion): void;
    /** The variables that a step of the current attempt sees. `job` is a key in the workflow file. */
    jobEnv(runId: number, job?: string): Promise<Record<string, string>>;
    /** An OIDC token for the current attempt, whatever state it is in. */
    token(runId: number, options?: IdTokenOptions & { job?: string }): string;
  };
  /** Sends no webhook. `installation` is the id of the one on the owner. */
  addRepository(
    repo: string,
    files: Record<string, string>,
    options?: { installed?: boolean },
  ): Promise<{ id: number; remote: string; installation: number }>;
  /** The repository itself, to read it without starting git. */
  git(repo: string): GitRepository;
  /** Does what a forced `git push` with this token does, under the same rules. `objects` are those that it would send. */
  push(repo: string, token: string, ref: string, commit: string, objects: LooseObject[]): Promise<void>;
  install(repo: string): void;
  uninstall(repo: string): void;
  enableMergeQueue(repo: string, branch: string, options?: { method?: MergeMethod }): void;
  advanceMergeQueue(repo: string, branch: string): Promise<QueueProgress>;
  addToMergeGroup(repo: string, number: number, files: Record<string, string>): Promise<void>;
  /** Links open pull requests into a stack, from the bottom up, as the maintainer unless `login` is given. */
  stack(repo: string, numbers: number[], login?: string): Promise<void>;
  /** Presses one of a check run's own buttons. */
  pressButton(checkRunId: number, identifier: string, login: string): void;
  addTimelineEvent(number: number, event: string, actorLogin: string, repo?: string): void;
  /** Fills a thread with comments, and sends no webhook. */
  addComments(repo: string, number: number, login: string, count: number): void;
  /** Adds what the timeline shows when Copilot is asked for a review. With `anonymous`, it names no app. */
  requestCopilotReview(repo: string, number: number, login: string, options?: { anonymous?: boolean }): void;
}

export function createControls(world: World): Controls {
  return {
    runs: {
      start: (id) => startJobs(world, getRun(world, id)),
      forPush: async (repo, workflow, ref, login) =>
        (await runForPush(world, repositoryNamed(world, repo), found(accountByLogin(login)), workflow, ref)).id,
      finish: (id, conclusion) => finishAttempt(world, getRun(world, id), conclusion),
      jobEnv: async (id, job) => jobEnv(world, getRun(world, id), job),
      token: (id, options = {}) => {
        const run = getRun(world, id);
        return mintIdToken(world, run, getJob(world, run, options.job), options);
      },
    },
    addRepository: async (name, files, options) => {
      const repo = await createRepository(world, name, { files }, options?.installed);
      const { id, owner } = repo.record;
      return { id, remote: webUrl(world, repo, ".git"), installation: found(installationOn(owner)).id };
    },
    git: (repo) => repositoryNamed(world, repo).git,
    push: async (name, token, ref, commit, objects) => {
      const [repo, { account }] = [repositoryNamed(world, name), found(callerByLogin(token))];
      requireRole(repo, account, "write");
      await repo.git.exclusively(async () => {
        if (repo.git.refs.get(ref) === commit) return;
        const declined = (): HttpError => new HttpError(403, `${ref}: protected branch hook declined`);
        if (refusesPush(world, repo, account, ref, commit)) throw declined();
        for (const { type, content } of objects) repo.git.writeObject(type, content);
        if (await refusesRewrite(world, repo, account, ref, commit)) throw declined();
        await moveRef(world, repo, account, ref, commit);
      });
    },
    install: (repo) => setInstalled(world, repositoryNamed(world, repo), MAINTAINER, true),
    uninstall: (repo) => setInstalled(world, repositoryNamed(world, repo), MAINTAINER, false),
    enableMergeQueue: (repo, branch, options) =>
      enableQueue(world, repositoryNamed(world, repo), branch, options?.method ?? "merge"),
    advanceMergeQueue: async (repo, branch) => advanceQueue(world, repositoryNamed(world, repo), branch),
    addToMergeGroup: async (repo, number, files) => addToGroup(world, repositoryNamed(world, repo), number, files),
    stack: async (repo, numbers, login = MAINTAINER.login) =>
      createStack(world, repositoryNamed(world, repo), found(accountByLogin(login)), numbers),
    pressButton: (id, identifier, login) => pressButton(world, id, identifier, login),
    addTimelineEvent: (number, event, actorLogin, repo = "app") => {
      const [issue, actor] = [findIssue(world, repositoryNamed(world, repo), number), accountByLogin(actorLogin)];
      if (!issue || !actor) throw new Error(`The sandbox has no ${issue ? `account ${actorLogin}` : `#${number}`}.`);
      addEvent(world, issue, actor, event);
    },
    addComments: (repo, number, login, count) => {
      const { id: issue } = found(findIssue(world, repositoryNamed(world, repo), number));
      const now = world.timestamp();
      const fields = { issue, author: found(accountByLogin(login)), body: "+1", app: undefined };
      for (let added = 0; added < count; added++)
        world.store.comments.add({ ...fields, createdAt: now, updatedAt: now });
    },
    requestCopilotReview: (repo, number, login, options) => {
      const [pull, actor] = [
        found(findPull(world, repositoryNamed(world, repo), number)),
        found(accountByLogin(login)),
      ];
      addEvent(world, pull, actor, "review_requested", { reviewer: COPILOT_REVIEWER });
      addEvent(world, pull, actor, "copilot_work_started", {
        app: options?.anonymous ? undefined : COPILOT_REVIEW_APP,
      });
    },
  };
}

import { z } from "zod";
import { CI_APP, CI_BOT } from "../accounts.ts";
import { found, HttpError } from "../http-error.ts";
import { createCheckRun, findCheckRun, pressCheckButton } from "../model/check-runs.ts";
import { createComment } from "../model/comments.ts";
import { mergePull } from "../model/merge-pull.ts";
import { openIssue } from "../model/threads.ts";
import { updateBranch } from "../model/update-branch.ts";
import { updateThread } from "../model/update-thread.ts";
import { threadPath } from "../payloads/urls.ts";
import type { Call, Reply, Routes } from "../rest/call.ts";
import type { IssueRecord } from "../store/records.ts";
import { awaitReply } from "./checks-view.ts";
import { errorPage } from "./error-page.ts";
import { bypassQuestion, ruleInTheWay } from "./merge-view.ts";
import { proposeAsAgent, pushAsAgent, undoAsAgent } from "./play-agent.ts";

const Filled = z.string().trim().min(1, "It cannot be blank.");
const File = z.object({ path: Filled });
const Text = z.object({ title: Filled, body: z.string().default("") });
const State = z.object({ state: z.enum(["open", "closed"]) });
const Comment = z.object({ body: z.string() });
const Merge = z.object({
  method: z.enum(["merge", "squash", "rebase"]),
  sha: z.string(),
  bypass: z.string().optional(),
});
const Button = z.object({ value: z.string() });
const Report = z.object({ check: Filled, conclusion: z.enum(["success", "failure"]) });

const threadRoutes = (thread: string): Routes => ({
  [`POST ${thread}/comments`]: (call) => {
    const { id } = createComment(call.world, call.repo, call.caller, call.issue, call.body(Comment).body);
    return toThread(call, call.issue, `#issuecomment-${id}`);
  },

  [`POST ${thread}/edit`]: async (call) => {
    const { title, body } = call.body(Text);
    // A browser rewrites line ends, and that alone must not count as an edit: it would suspend an objective.
    const [typed, stored] = [body, call.issue.body ?? ""].map((text) => text.replace(/\r\n?/g, "\n"));
    const update = {
      title: title === call.issue.title.trim() ? undefined : title,
      body: typed === stored ? undefined : body,
    };
    await updateThread(call.world, call.repo, call.actor, call.issue, update);
    return toThread(call);
  },

  [`POST ${thread}/state`]: async (call) => {
    await updateThread(call.world, call.repo, call.actor, call.issue, call.body(State));
    return toThread(call);
  },
});

const routes: Routes = {
  ...threadRoutes("/:owner/:repo/issues/:number"),
  ...threadRoutes("/:owner/:repo/pull/:number"),

  "POST /:owner/:repo/issues": async (call) =>
    toThread(call, await openIssue(call.world, call.repo, call.caller, call.body(Text))),

  "POST /:owner/:repo/pull/:number/merge": merge,

  "POST /:owner/:repo/pull/:number/update-branch": async (call) => {
    await updateBranch(call.world, call.repo, call.actor, call.pull);
    return toThread(call);
  },

  "POST /:owner/:repo/pull/:number/runs/:id": (call) => press(call, threadPath(call.repo, call.pull)),
  "POST /:owner/:repo/commit/:sha/runs/:id": (call) => press(call),

  "POST /:owner/:repo/agent/pulls": async (call) =>
    toThread(call, await proposeAsAgent(call.world, call.repo, call.body(File).path)),

  "POST /:owner/:repo/issues/:number/agent/claim": async (call) =>
    toThread(call, await proposeAsAgent(call.world, call.repo, call.body(File).path, call.issue)),

  "POST /:owner/:repo/pull/:number/agent/byte": async (call) => {
    await pushAsAgent(call.world, call.repo, call.pull);
    return toThread(call);
  },

  "POST /:owner/:repo/pull/:number/agent/file": async (call) => {
    await pushAsAgent(call.world, call.repo, call.pull, call.body(File).path);
    return toThread(call);
  },

  "POST /:owner/:repo/pull/:number/agent/undo": async (call) => {
    await undoAsAgent(call.world, call.repo, call.pull);
    return toThread(call);
  },

  "POST /:owner/:repo/pull/:number/ci": (call) => {
    const { check: name, conclusion } = call.body(Report);
    createCheckRun(call.world, call.repo, CI_BOT, CI_APP, { name, conclusion, head_sha: call.pull.head.sha });
    return toThread(call);
  },
};

/** Each refusal leads back to the thread or the repository that the form was on. */
export const formRoutes: Routes = Object.fromEntries(
  Object.entries(routes).map(([route, handler]) => [
    route,
    async (call: Call) => {
      try {
        return await handler(call);
      } catch (error) {
        const [back] = /^(\/[^/]+){2}(\/(pull|issues|commit)\/\w+)?/.exec(call.request.path) ?? [];
        return errorPage(error as Error, `${back}?${whoActs(call)}`);
      }
    },
  ]),
);

/** Unlike the API, the page never bypasses a rule unasked. */
async function merge(call: Call): Promise<Reply> {
  const { world, repo, actor, pull } = call;
  const { method, sha, bypass } = call.body(Merge);
  try {
    await mergePull(world, repo, actor, pull, { merge_method: method, sha, bypass_rules: bypass === "yes" });
    return toThread(call);
  } catch (error) {
    const blocker = await ruleInTheWay(call, pull, method);
    if (!(error instanceof HttpError) || error.message !== blocker) throw error;
    if (await ruleInTheWay(call, pull, method, { actor, by: "merge" })) {
      throw new HttpError(error.status, `${blocker} ${actor.login} may not bypass the rules.`);
    }
    return bypassQuestion(call, blocker, { method, sha });
  }
}

function press(call: Call, page?: string): Reply {
  const run = found(findCheckRun(call.world, call.repo, Number(call.param("id"))));
  const query = whoActs(call, awaitReply(call, run));
  pressCheckButton(call.world, call.repo, call.actor, run, call.body(Button).value);
  return { status: 303, headers: { location: `${page ?? `/${call.repo.fullName}/commit/${run.sha}`}?${query}` } };
}

function toThread(call: Call, thread: IssueRecord = call.issue, anchor = ""): Reply {
  return { status: 303, headers: { location: `${threadPath(call.repo, thread)}?${whoActs(call)}${anchor}` } };
}

function whoActs({ request: { caller } }: Call, query: Record<string, string> = {}): URLSearchParams {
  return new URLSearchParams({ ...(caller && { as: caller.account.login }), ...query });
}

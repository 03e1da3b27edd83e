import { z } from "zod";
import { found } from "../http-error.ts";
import { findCheckRun, pressCheckButton } from "../model/check-runs.ts";
import { createComment } from "../model/comments.ts";
import { mergePull } from "../model/merge-pull.ts";
import { updateBranch } from "../model/update-branch.ts";
import { threadPath } from "../payloads/urls.ts";
import type { Call, Reply, Routes } from "../rest/call.ts";
import type { CheckRunRecord } from "../store/records.ts";
import { proposeAsAgent, pushOneMoreByte } from "./play-agent.ts";

const Proposal = z.object({ path: z.string() });
const Comment = z.object({ body: z.string() });
const Merge = z.object({ method: z.enum(["merge", "squash", "rebase"]), sha: z.string() });
const Button = z.object({ value: z.string() });

export const formRoutes: Routes = {
  "POST /:owner/:repo/agent/pulls": async (call) => {
    const pull = await proposeAsAgent(call.world, call.repo, call.body(Proposal).path);
    return { status: 303, headers: { location: threadPath(call.repo, pull) } };
  },

  "POST /:owner/:repo/pull/:number/comments": comment,
  "POST /:owner/:repo/issues/:number/comments": comment,

  "POST /:owner/:repo/pull/:number/merge": async (call) => {
    const { method, sha } = call.body(Merge);
    await mergePull(call.world, call.repo, call.actor, call.pull, { merge_method: method, sha });
    return backTo(call, "heading");
  },

  "POST /:owner/:repo/pull/:number/update-branch": async (call) => {
    await updateBranch(call.world, call.repo, call.actor, call.pull);
    return backTo(call, "checks");
  },

  "POST /:owner/:repo/pull/:number/runs/:id": (call) => {
    press(call);
    return backTo(call, "checks");
  },

  "POST /:owner/:repo/commit/:sha/runs/:id": (call) => {
    const location = `/${call.repo.fullName}/commit/${press(call).sha}?as=${encodeURIComponent(call.actor.login)}`;
    return { status: 303, headers: { location } };
  },

  "POST /:owner/:repo/pull/:number/agent/byte": async (call) => {
    await pushOneMoreByte(call.world, call.repo, call.pull);
    return backTo(call, "changes");
  },
};

function press(call: Call): CheckRunRecord {
  const run = found(findCheckRun(call.world, call.repo, Number(call.param("id"))));
  pressCheckButton(call.world, call.repo, call.actor, run, call.body(Button).value);
  return run;
}

function comment(call: Call): Reply {
  const { id } = createComment(call.world, call.repo, call.caller, call.issue, call.body(Comment).body);
  return backTo(call, `issuecomment-${id}`);
}

function backTo({ repo, issue, actor }: Call, anchor: string): Reply {
  const location = `${threadPath(repo, issue)}?as=${encodeURIComponent(actor.login)}#${anchor}`;
  return { status: 303, headers: { location } };
}

import { z } from "zod";
import { patchOf } from "../git/diff-files.ts";
import { rebaseSteps } from "../git/merge.ts";
import { openPull } from "../model/open-pull.ts";
import { pullCommits, pullDiff, pullFiles, pullPatch } from "../model/pull-range.ts";
import { headRepositoryOf } from "../model/repositories.ts";
import { pullsOf } from "../model/threads.ts";
import { updateBranch } from "../model/update-branch.ts";
import { updateThread } from "../model/update-thread.ts";
import { commitPayload, fileDiffPayload } from "../payloads/commit-payload.ts";
import { fullPullPayload, pullPayload } from "../payloads/pull-payload.ts";
import { threadUrl } from "../payloads/urls.ts";
import { mergeState } from "../rules/merge-state.ts";
import type { PullRecord } from "../store/records.ts";
import type { Call, Routes } from "./call.ts";
import { listThreads } from "./issue-routes.ts";
import { listReply } from "./paginate.ts";

const Text = { title: z.string().min(1), body: z.string().nullish() };
const NewPull = z.object({ ...Text, head: z.string(), base: z.string(), draft: z.boolean().optional() });
const Update = z.object({ ...Text, state: z.enum(["open", "closed"]), base: z.string() }).partial();
const BranchUpdate = z.object({ expected_head_sha: z.string().optional() });

export const pullRoutes: Routes = {
  "GET /repos/:owner/:repo/pulls": (call) => {
    const { world, repo } = call;
    const [base, head] = [call.query("base"), call.query("head")];
    const pulls = pullsOf(world, repo)
      .filter((pull) => !base || pull.base.ref === base)
      // GitHub ignores a `head` that names no owner.
      .filter(
        (pull) =>
          !head?.includes(":") || head === `${headRepositoryOf(world, pull).record.owner.login}:${pull.head.ref}`,
      );
    return listReply(call, listThreads(call, pulls), (pull) => pullPayload(world, repo, pull));
  },

  "POST /repos/:owner/:repo/pulls": async (call) => {
    const pull = await openPull(call.world, call.repo, call.caller, call.body(NewPull));
    return { status: 201, body: await fullPullPayload(call.world, call.repo, pull) };
  },

  "GET /repos/:owner/:repo/pulls/:number": async (call) => {
    const pull = { ...call.pull };
    const [, format] = /^application\/vnd\.github(?:\.v3)?\.(diff|patch)\b/.exec(call.request.accept) ?? [];
    if (format) {
      const headers = { "content-type": `application/vnd.github.${format}; charset=utf-8` };
      return { status: 200, headers, raw: await (format === "diff" ? pullDiff : pullPatch)(call.repo, pull) };
    }
    const [payload, state] = await Promise.all([
      fullPullPayload(call.world, call.repo, pull),
      mergeability(call, pull),
    ]);
    return { status: 200, body: { ...payload, ...state } };
  },

  "PATCH /repos/:owner/:repo/pulls/:number": async (call) => {
    await updateThread(call.world, call.repo, call.actor, call.pull, call.body(Update));
    return { status: 200, body: await fullPullPayload(call.world, call.repo, call.pull) };
  },

  "PUT /repos/:owner/:repo/pulls/:number/update-branch": async (call) => {
    const { world, repo, pull } = call;
    await updateBranch(world, repo, call.actor, pull, call.body(BranchUpdate).expected_head_sha);
    return { status: 202, body: { message: "Updating pull request branch.", url: threadUrl(world, repo, pull) } };
  },

  "GET /repos/:owner/:repo/pulls/:number/files": async (call) => {
    const { world, repo, pull } = call;
    const head = pull.head.sha;
    return listReply(call, (await pullFiles(repo, pull)).slice(0, world.limits.pullFiles), async (file) => ({
      ...fileDiffPayload(world, repo, head, file),
      patch: await patchOf(repo.git, file),
    }));
  },

  "GET /repos/:owner/:repo/pulls/:number/commits": async (call) => {
    const { world, repo, pull } = call;
    const commits = (await pullCommits(repo, pull)).slice(0, world.limits.pullCommits);
    return listReply(call, commits, async (oid) => commitPayload(world, repo, await repo.git.commit(oid)));
  },
};

async function mergeability({ world, repo }: Call, pull: PullRecord): Promise<object> {
  const base = repo.git.branch(pull.base.ref);
  const state = await mergeState(world, repo, pull);
  if (state === "unknown" || !base) return {};
  const mergeable = state !== "dirty";
  const rebaseable = mergeable && (await rebaseSteps(repo.git, base, pull.head.sha)) !== undefined;
  return { mergeable, rebaseable, mergeable_state: state };
}

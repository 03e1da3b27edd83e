import { randomUUID } from "node:crypto";
import { z } from "zod";
import { found, HttpError } from "../http-error.ts";
import { mergeAlone, mergePull } from "../model/merge-pull.ts";
import { requireRole } from "../model/permissions.ts";
import { landingBranchOf } from "../model/stacks.ts";
import { enqueue } from "../queue/merge-queue.ts";
import { findEntry, queueMethodOf } from "../queue/queue-entries.ts";
import type { Call, Routes } from "./call.ts";

const Merge = z
  .object({
    merge_method: z.enum(["merge", "squash", "rebase"]),
    sha: z.string(),
    commit_title: z.string(),
    commit_message: z.string(),
  })
  .partial();
const AsyncMerge = Merge.extend({
  merge_action: z.enum(["default", "direct_merge", "merge_queue"]).default("default"),
  bypass_rules: z.boolean().default(false),
});

const MERGED = "Pull Request successfully merged";
const ENQUEUED = { status: "enqueued", details: { message: "The pull request is in the merge queue." } };

export const mergeRoutes: Routes = {
  "GET /repos/:owner/:repo/pulls/:number/merge": (call) => found(call.pull.merge && { status: 204 }),

  "PUT /repos/:owner/:repo/pulls/:number/merge": async (call) => {
    const sha = await mergeAlone(call.world, call.repo, call.actor, call.pull, call.body(Merge));
    return { status: 200, body: { sha, merged: true, message: MERGED } };
  },

  // The work is done before the answer, but as on GitHub only a second request tells how it went.
  "PUT /repos/:owner/:repo/pulls/:number/merge-async": async (call) => {
    const { world, repo, pull } = call;
    requireRole(repo, call.actor, "write");
    const request = call.body(AsyncMerge);
    if (pull.merge) return { status: 200, body: merged(pull.merge.sha) };
    if (findEntry(world, repo, pull.number)) return { status: 200, body: ENQUEUED };
    if (pull.state !== "open" || pull.draft) return { status: 400, body: failed("It is closed or still a draft.") };
    const { merge_method = "default", merge_action, sha: expected_head_sha = pull.head.sha } = request;
    const details = { message: "Merging.", uuid: randomUUID(), merge_method, merge_action, expected_head_sha };
    world.mergeResults.set(details.uuid, { pull: pull.id, result: await mergeOrEnqueue(call, request) });
    return { status: 202, body: { status: "pending", details } };
  },

  "GET /repos/:owner/:repo/pulls/:number/merge-async/:uuid": (call) => {
    const known = call.world.mergeResults.get(call.param("uuid"));
    return { status: 200, body: found(known?.pull === call.pull.id ? known.result : undefined) };
  },
};

async function mergeOrEnqueue(
  { world, repo, actor, pull }: Call,
  request: z.infer<typeof AsyncMerge>,
): Promise<object> {
  const hasQueue = queueMethodOf(world, repo, landingBranchOf(world, repo, pull)) !== undefined;
  try {
    if (request.merge_action === "default" ? !hasQueue : request.merge_action === "direct_merge") {
      return merged(await mergePull(world, repo, actor, pull, request));
    }
    await enqueue(world, repo, actor, pull, request.sha);
    return ENQUEUED;
  } catch (error) {
    if (error instanceof HttpError) return failed(error.message);
    throw error;
  }
}

function merged(sha: string): object {
  return { status: "merged", details: { message: MERGED, sha } };
}

function failed(message: string): object {
  return { status: "failed", details: { message } };
}

import { z } from "zod";
import { found, notImplemented } from "../http-error.ts";
import { addReview, dismissReview, editReview } from "../model/reviews.ts";
import { reviewPayload } from "../payloads/review-payload.ts";
import type { ReviewRecord } from "../store/records.ts";
import type { Call, Reply, Routes } from "./call.ts";
import { listReply } from "./paginate.ts";

const NewReview = z.object({
  event: z.enum(["APPROVE", "REQUEST_CHANGES", "COMMENT"]).optional(),
  body: z.string().default(""),
  commit_id: z.string().optional(),
  comments: z.array(z.unknown()).default([]),
});
const Edit = z.object({ body: z.string() });
const Dismissal = z.object({ message: z.string() });

export const reviewRoutes: Routes = {
  "GET /repos/:owner/:repo/pulls/:number/reviews": (call) => {
    const { world, repo, pull } = call;
    return listReply(call, world.store.reviews.of(pull.id), (review) => reviewPayload(world, repo, pull, review));
  },

  "POST /repos/:owner/:repo/pulls/:number/reviews": async (call) => {
    const { world, repo, pull, actor } = call;
    const { event, body, commit_id, comments } = call.body(NewReview);
    if (comments.length > 0) throw notImplemented("line comments");
    return reply(call, await addReview(world, repo, actor, pull, { event, body, commit: commit_id }));
  },

  // Comments on lines, which the sandbox does not take.
  "GET /repos/:owner/:repo/pulls/:number/comments": (call) => call.pull && { status: 200, body: [] },

  "GET /repos/:owner/:repo/pulls/:number/reviews/:id": (call) => reply(call, reviewOf(call)),

  "PUT /repos/:owner/:repo/pulls/:number/reviews/:id": (call) => {
    const review = reviewOf(call);
    editReview(call.world, call.repo, call.actor, call.pull, review, call.body(Edit).body);
    return reply(call, review);
  },

  "PUT /repos/:owner/:repo/pulls/:number/reviews/:id/dismissals": (call) => {
    const review = reviewOf(call);
    dismissReview(call.world, call.repo, call.actor, call.pull, review, call.body(Dismissal).message);
    return reply(call, review);
  },
};

function reviewOf(call: Call): ReviewRecord {
  return found(call.world.store.reviews.of(call.pull.id).find(({ id }) => id === Number(call.param("id"))));
}

function reply({ world, repo, pull }: Call, review: ReviewRecord): Reply {
  return { status: 200, body: reviewPayload(world, repo, pull, review) };
}

import type { Account } from "../accounts.ts";
import { HttpError, notImplemented } from "../http-error.ts";
import { pullPayload } from "../payloads/pull-payload.ts";
import { reviewPayload } from "../payloads/review-payload.ts";
import type { PullRecord, ReviewRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { emit } from "./emit.ts";
import { requireThreadRole } from "./permissions.ts";
import { addEvent, checkBodyLength } from "./threads.ts";

const STATES = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" } as const;

export interface NewReview {
  event?: keyof typeof STATES | null;
  body?: string | null;
  commit?: string | null;
}

/** A review as the API takes it: of the head, unless it names a commit. */
export async function addReview(
  world: World,
  repo: Repository,
  author: Account,
  pull: PullRecord,
  { event, body, commit }: NewReview,
): Promise<ReviewRecord> {
  if (!event) throw notImplemented("pending reviews");
  const reviewed = await repo.git.resolveCommit(commit ?? pull.head.sha);
  if (!reviewed) throw new HttpError(422, `No commit found for SHA: ${commit}`);
  return submitReview(world, repo, author, pull, { state: STATES[event], body: body ?? "", commit: reviewed.oid });
}

export function submitReview(
  world: World,
  repo: Repository,
  author: Account,
  pull: PullRecord,
  fields: Pick<ReviewRecord, "state" | "body" | "commit">,
): ReviewRecord {
  checkBodyLength(world, "PullRequestReview", fields.body);
  if (fields.state !== "COMMENTED" && author.id === pull.author.id) {
    throw new HttpError(422, "An author can only comment on their own pull request.");
  }
  if (fields.state !== "APPROVED" && fields.body.trim() === "") throw new HttpError(422, "This review needs a body.");
  const now = world.timestamp();
  const review = world.store.reviews.add({ ...fields, issue: pull.id, author, createdAt: now, updatedAt: now });
  announceReview(world, repo, author, pull, review, { action: "submitted" });
  return review;
}

export function editReview(
  world: World,
  repo: Repository,
  actor: Account,
  pull: PullRecord,
  review: ReviewRecord,
  body: string,
): void {
  requireThreadRole(repo, actor, "write", review.author);
  checkBodyLength(world, "PullRequestReview", body);
  if (body === review.body) return;
  const changes = { body: { from: review.body } };
  const now = world.timestamp();
  world.store.reviews.update(review, { body, updatedAt: now, edit: { at: now, by: actor } });
  announceReview(world, repo, actor, pull, review, { action: "edited", changes });
}

export function dismissReview(
  world: World,
  repo: Repository,
  actor: Account,
  pull: PullRecord,
  review: ReviewRecord,
  message: string,
): void {
  requireThreadRole(repo, actor, "write");
  const { id, state } = review;
  if (state !== "APPROVED" && state !== "CHANGES_REQUESTED") {
    throw new HttpError(422, "Only a review that approves or requests changes can be dismissed.");
  }
  world.store.reviews.update(review, { state: "DISMISSED", updatedAt: world.timestamp() });
  addEvent(world, pull, actor, "review_dismissed", { dismissal: { review: id, state, message } });
  announceReview(world, repo, actor, pull, review, { action: "dismissed" });
}

function announceReview(
  world: World,
  repo: Repository,
  sender: Account,
  pull: PullRecord,
  review: ReviewRecord,
  details: object,
): void {
  world.store.issues.update(pull, { updatedAt: world.timestamp() });
  emit(world, repo, sender, "pull_request_review", {
    ...details,
    // Unlike REST, the webhook spells the state in lower case and an empty body as null.
    review: {
      ...reviewPayload(world, repo, pull, review),
      state: review.state.toLowerCase(),
      body: review.body || null,
    },
    pull_request: pullPayload(world, repo, pull),
  });
}

import { z } from "zod";
import { DispatchAction } from "../action/action.ts";
import type { GitHubError } from "../errors.ts";
import { Digest, type Oid, SessionId } from "../ids.ts";
import { ThreadJob } from "../jobs.ts";
import { type DispatchRequest, secondOf } from "../thread/command.ts";
import type { Fate } from "../thread/state.ts";
import type { LiveRun, RunAnswer } from "./run.ts";

/** A claim that could not be sent for this long is judged again first: it may have been revoked, or have expired. */
const CLAIM_LIFETIME = 30_000;
/** How long a dispatch that went unanswered is given to show up as a run. */
const PATIENCE = 120_000;
/** These statuses say that nothing was started. Any other says nothing. */
const REJECTIONS = [400, 401, 403, 404, 410, 422];

/** `stated` has the inputs that were given, before defaults are filled in. */
export type DispatchReading = { action: DispatchAction; stated: DispatchRequest["inputs"] } | { problem: string };

const Claimed = z.object({
  session: SessionId,
  proposal: z.string(),
  thread: ThreadJob,
  action: DispatchAction,
  digest: Digest,
  state: z.literal("claimed"),
  claimedAt: z.number(),
  /** When the pass that claimed it began to read. */
  readAt: z.number().optional(),
});
/** When it was sent, and the App's newest run of this workflow before that. */
const sent = z.object({ at: z.number(), floor: z.number() });

/**
 * A claimed approval on its way to GitHub: claimed → sending → started → done. Each step is stored before the next, and
 * from `sending` on it is only ever looked up. A session has one, so it is sent at most once.
 */
export const Dispatch = z.discriminatedUnion("state", [
  Claimed,
  Claimed.extend({ state: z.literal("sending"), sent }),
  Claimed.extend({ state: z.literal("started"), sent, run: z.number() }),
  Claimed.extend({ state: z.literal("done"), sent: sent.optional(), run: z.number().optional() }),
]);
export type Dispatch = z.infer<typeof Dispatch>;
export type DispatchIn<S extends Dispatch["state"]> = Extract<Dispatch, { state: S }>;

/** With `moved` and `stale` nothing was started, and the claim goes back to its thread to be judged again. */
export type DispatchEnding = Fate | "moved" | "stale";

/** The dispatch's next state, or its end. `at` is when its run was created. */
export type DispatchStep = Dispatch | { ending: DispatchEnding; at?: number };

/** Those that have been sent come first, so that a run whose id GitHub did not tell can only be the last one sent. */
export function inSendingOrder(dispatches: Dispatch[]): Dispatch[] {
  return dispatches.toSorted((a, b) => Number(a.state === "claimed") - Number(b.state === "claimed"));
}

interface BeforeSending {
  /** The App's newest runs of this workflow. */
  runs: number[];
  /** Where the ref is now. */
  commit: Oid | undefined;
  /** Nobody has said no since the claim. */
  cleared: boolean;
}

/** `changes` are when the App heard that rights or the policy may have changed. One after `now` is from a wrong clock. */
export function isOutdated({ claimedAt, readAt = claimedAt }: Dispatch, changes: number[], now: number): boolean {
  return changes.some((at) => at > readAt && at <= now);
}

export function stepFromClaimed(claimed: DispatchIn<"claimed">, found: BeforeSending, now: number): DispatchStep {
  const { runs, commit, cleared } = found;
  if (commit !== claimed.action.commit) return { ending: "moved" };
  if (!cleared || now > claimed.claimedAt + CLAIM_LIFETIME) return { ending: "stale" };
  return { ...claimed, state: "sending", sent: { at: now, floor: Math.max(0, ...runs) } };
}

/** `reply` is the run's id, null from a server that does not tell it, or how the request failed. */
export function stepFromReply(sending: DispatchIn<"sending">, reply: number | null | GitHubError): DispatchStep {
  if (reply === null) return sending;
  if (typeof reply === "number") return { ...sending, state: "started", run: reply };
  if (reply.pause !== null) return { ending: "stale" };
  if (!REJECTIONS.includes(reply.status)) return sending;
  return { ending: { kind: "rejected", message: withoutValues((reply.cause as Error).message, sending.action) } };
}

/** GitHub quotes a value that it rejects, and a signed entry can never be redacted. */
function withoutValues(message: string, { inputs }: DispatchAction): string {
  return Object.values(inputs)
    .toSorted((a, b) => b.length - a.length)
    .reduce((text, value) => text.replaceAll(value.length > 3 ? value : `'${value}'`, "…"), message)
    .slice(0, 300)
    .toWellFormed();
}

/** `askedAt` is when the App's newest `runs` were asked for. */
export function stepFromListing(
  sending: DispatchIn<"sending">,
  runs: number[],
  askedAt: number,
  hasAnswer: (run: number) => boolean,
): DispatchStep {
  // The listing can lag, so a run above the floor may be an earlier dispatch's.
  const run = runs.toSorted((a, b) => a - b).find((one) => one > sending.sent.floor && !hasAnswer(one));
  if (run !== undefined) return { ...sending, state: "started", run };
  return askedAt > sending.sent.at + PATIENCE ? { ending: { kind: "not-started" } } : sending;
}

/** The API takes a ref, never a commit, so only the run can say which commit it got. */
export function stepFromRun(started: DispatchIn<"started">, live: LiveRun | null, now: number): DispatchStep {
  const { run, action, sent } = started;
  if (live === null && now <= sent.at + PATIENCE) return started;
  if (live && live.commit !== action.commit) return { ending: { kind: "drifted", run, commit: live.commit } };
  return { ending: { kind: "started", run }, at: live?.createdAt ?? secondOf(sent.at) };
}

/** Its run got another commit than the approved one, and is to be cancelled. */
export function hasDrifted(step: DispatchStep): boolean {
  return "ending" in step && typeof step.ending !== "string" && step.ending.kind === "drifted";
}

/** The answer for the first attempt of the run that a dispatch led to. */
export function answerForOwnRun({ digest, action }: Dispatch, fate: Fate): RunAnswer {
  return fate.kind === "started"
    ? { status: "granted", message: "Approved, and dispatched by the App.", digest, action }
    : {
        status: "refused",
        message: "The ref moved after the approval. To run it again, comment a new /dispatch.",
        digest,
      };
}

export function withoutInputs(dispatch: Dispatch): Dispatch {
  return { ...dispatch, action: { ...dispatch.action, inputs: {} } };
}

import type { Oid } from "../ids.ts";
import type { Push } from "../provenance/trail.ts";
import type { Comment } from "./command.ts";
import type { Heard, Input, InputOf, RunNews } from "./input.ts";
import type { ThreadNotice } from "./notice.ts";
import type { Frozen, PullRequest, StoredPullRequest } from "./state.ts";

/** Oldest first. Reviews and comments have no common order within a second, and in doubt the no is the last word. */
export function inOrderWritten(heard: Heard[]): Heard[] {
  const last = ({ implied }: Comment): number => Number(implied ?? false);
  return heard.toSorted(({ comment: a }, { comment: b }) => a.at - b.at || last(a) - last(b) || a.id - b.id);
}

/**
 * Whether a comment counts before this input. Pushes and comments count in the order they were made, so an approval is
 * on record when the next push voids it. A comment from the very second of a push or a merge may have come after it.
 */
export function precedes({ at }: Comment, input: Input): boolean {
  if (input.kind === "push") return at < input.push.at;
  if (input.kind === "close") return input.merge !== null;
  return input.kind === "verdict" || (input.kind === "merge" && at < input.merge.at);
}

/** What takes a governed pull request to the head that it has now, once its provenance has been applied. */
export function stepsToHead(
  { unexamined }: Frozen<PullRequest>,
  { pushes, links }: Omit<InputOf<"contract">, "kind">,
  head: Omit<InputOf<"head">, "kind">,
): Input[] {
  const step = (push: Push, stray: boolean): Input => ({ kind: "push", push, stray, current: head.digest });
  return [
    { kind: "contract", pushes: { ...pushes, chain: [...unexamined] }, links },
    ...unexamined.map((push) => step(push, false)),
    ...pushes.stray.toSorted((a, b) => a.at - b.at).map((push) => step(push, true)),
    { kind: "head", ...head },
  ];
}

/**
 * Whether a merged pull request has yet to be judged as it stood at the merge. One that merged before the App came is
 * not, and nor is a person's that merged as the App last saw it. `notices` are those that tell of its life.
 */
export function awaitsMergeRecord(
  stored: Frozen<StoredPullRequest> | null,
  live: { head: Oid; base: string } & Record<"lastRetargeted" | "lastReopened", { id: string } | null>,
  notices: ThreadNotice[],
): boolean {
  if (stored?.merged) return false;
  if (!stored?.trail) return notices.length > 0;
  const pushed =
    stored.trail.head !== live.head || notices.some(({ kind }) => kind === "pushed" || kind === "redirected");
  const retargeted = live.lastRetargeted !== null && live.base !== stored.base;
  const reopened = (live.lastReopened?.id ?? null) !== stored.reopened;
  return stored.governed !== null || pushed || retargeted || reopened || !stored.reading?.mergeBase;
}

export function isAboutPushes({ kind }: ThreadNotice): boolean {
  return kind === "pushed" || kind === "opened";
}

export function isRunNews(notice: ThreadNotice): notice is RunNews {
  return notice.kind === "approval-asked" || notice.kind === "unapproved" || notice.kind === "dispatch-ended";
}

import type { Change, Entry, PullRequestAction } from "../core/action.ts";
import { compareActions } from "../core/compare-actions.ts";
import type { Verdict } from "../core/verdict.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { type FileSince, renderSince } from "../thread/render-since.ts";
import type { Passage } from "./advance.ts";
import { Merger } from "./merger.ts";
import type { Reading } from "./pull-request-state.ts";

const MAX_FILES_WITH_DIFF = 8;

/** How a pull request differs from what was last approved or, where no approval was lost, from its previous digest. */
export async function describeSince(
  { pass, hearing: { proposal: state }, heads }: Passage,
  action: PullRequestAction,
  { reasons }: Verdict,
): Promise<{ text: string; approval: boolean } | null> {
  const approved = reasons.findLast((reason) => reason.code === "digest-mismatch")?.approved;
  const reading = state.reading as Reading;
  if (approved === state.digest)
    return {
      text: "**Since the last approval:** it changed, and then changed back to the same bytes.",
      approval: true,
    };
  if (approved) {
    if (reading.since?.approved !== approved) {
      const earlier = await heads.action(approved);
      const files = await sinceApproval(pass.gate.github, earlier, action);
      reading.since = { approved, text: renderSince(files, "the last approval", [earlier.base, action.base]) };
    }
    return { text: reading.since.text, approval: true };
  }
  const previous = state.digests.findLast((other) => other !== null && other !== state.digest);
  if (!previous) return null;
  const earlier = await heads.action(previous);
  return {
    text: renderSince(differingFiles(earlier, action), `digest \`${previous.slice(0, 16)}\``, [
      earlier.base,
      action.base,
    ]),
    approval: false,
  };
}

function differingFiles(earlier: PullRequestAction, later: PullRequestAction): (FileSince & { was?: Change })[] {
  const { added, dropped, changed } = compareActions(earlier, later);
  return [
    ...changed.map(({ was, now }) => ({ how: "changed" as const, change: now, was })),
    ...added.map((change) => ({ how: "added" as const, change })),
    ...dropped.map((change) => ({ how: "dropped" as const, change })),
  ];
}

/**
 * What a reviewer has not seen yet, file by file. Where the base has moved under a file, the approved change is first
 * merged onto the new base, so that the base's own changes stay out of the diff. It needs no commit, only blobs.
 */
async function sinceApproval(
  github: RepositoryConnection,
  approved: PullRequestAction,
  current: PullRequestAction,
): Promise<FileSince[]> {
  const files = differingFiles(approved, current);
  const shown = files.slice(0, MAX_FILES_WITH_DIFF).filter(({ how }) => how !== "dropped");
  const merger = new Merger(github);
  const needed = ({ change, was }: (typeof files)[number]): (Entry | null)[] =>
    was && was.before?.oid === change.before?.oid
      ? [was.after, change.after]
      : [change.before, change.after, was?.before ?? null, was?.after ?? null];
  await merger.preload(shown.flatMap(needed));
  for (const file of shown) {
    const { change, was } = file;
    const expected = was ? await merger.merge(was.before, change.before, was.after) : change.before;
    file.whole = typeof expected === "string";
    file.sides = {
      from: merger.show(typeof expected === "string" ? change.before : expected),
      to: merger.show(change.after),
    };
  }
  return files;
}

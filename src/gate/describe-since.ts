import type { Change, Entry, PullRequestAction } from "../core/action.ts";
import { compareActions } from "../core/compare-actions.ts";
import type { Verdict } from "../core/verdict.ts";
import type { Texts } from "../github/texts.ts";
import { type FileSince, renderSince } from "../thread/render-since.ts";
import type { Passage } from "./advance.ts";
import { Merger } from "./merger.ts";
import type { Reading } from "./pull-request-state.ts";

const MAX_FILES_WITH_DIFF = 8;

type Differing = FileSince & { was?: Change };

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
      const files = await sinceApproval(pass.gate.texts, earlier, action);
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

/** The texts that a description of what changed since an approval will need. */
export function textsSince(approved: PullRequestAction, current: PullRequestAction): (Entry | null)[] {
  return withDiff(differingFiles(approved, current)).flatMap(sidesOf);
}

function withDiff(files: Differing[]): Differing[] {
  return files.slice(0, MAX_FILES_WITH_DIFF).filter(({ how }) => how !== "dropped");
}

function sidesOf({ change, was }: Differing): (Entry | null)[] {
  return was && was.before?.oid === change.before?.oid
    ? [was.after, change.after]
    : [change.before, change.after, was?.before ?? null, was?.after ?? null];
}

function differingFiles(earlier: PullRequestAction, later: PullRequestAction): Differing[] {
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
  texts: Texts,
  approved: PullRequestAction,
  current: PullRequestAction,
): Promise<FileSince[]> {
  const files = differingFiles(approved, current);
  const shown = withDiff(files);
  const merger = new Merger(texts);
  await texts.preload(shown.flatMap(sidesOf));
  for (const file of shown) {
    const { change, was } = file;
    const expected = was ? await merger.merge(was.before, change.before, was.after) : change.before;
    file.whole = typeof expected === "string";
    file.sides = {
      from: texts.show(typeof expected === "string" ? change.before : expected),
      to: texts.show(change.after),
    };
  }
  return files;
}

import { entriesAt } from "../../changes/diff-trees.ts";
import { type Merged, Merger } from "../../changes/merger.ts";
import { type Change, type Entry, type PullRequestAction, sameEntry } from "../../core/action/action.ts";
import { compareActions, pathKey } from "../../core/action/compare-actions.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import type { Verdict } from "../../core/verdict/verdict.ts";
import { type FileSince, renderSince } from "../../markdown/render-since.ts";
import type { Passage } from "../threads/advance.ts";

const MAX_FILES_WITH_DIFF = 8;

type Differing = FileSince & { was?: Change };

/** How a pull request differs from what was last approved or, where no approval was lost, from its previous digest. */
export async function describeSince(
  passage: Passage,
  action: PullRequestAction,
  { reasons }: Verdict,
): Promise<{ text: string; approval: boolean } | null> {
  const { heads } = passage;
  const state = passage.hearing.proposal;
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
      const files = await sinceApproval(passage, earlier, action);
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
  return differingFiles(approved, current).slice(0, MAX_FILES_WITH_DIFF).flatMap(sidesOf);
}

function sidesOf(file: Differing): (Entry | null)[] {
  const { change, was } = file;
  return was && !needsTip(file)
    ? [was.after, change.after]
    : [change.before, change.after, was?.before ?? null, was?.after ?? null];
}

/** Versions that start from different bytes can only be compared by what each would make of the base's tip. */
function needsTip({ how, change, was }: Differing): boolean {
  return how === "dropped" || (was !== undefined && !sameEntry(was.before, change.before));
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
 * How what would land differs from what the approved version would, file by file. Both are merged onto the base's tip,
 * which keeps the base's own edits out. The merge base would not do: whoever pushes picks it, and can pick an old one
 * that has a part of the change which the base has since undone. This needs no commit of the branch, only blobs.
 */
async function sinceApproval(
  { pass: { gate }, heads, live }: Passage,
  approved: PullRequestAction,
  current: PullRequestAction,
): Promise<FileSince[]> {
  const { texts, trees } = gate;
  const files = differingFiles(approved, current);
  const shown = files.slice(0, MAX_FILES_WITH_DIFF);
  const paths = new Set(shown.filter(needsTip).map(({ change }) => pathKey(change)));
  const atTip: Map<string, Entry | null> =
    paths.size > 0 ? await entriesAt(trees, (await heads.comparison(live.head)).base.tree, paths) : new Map();
  await texts.preload([...shown.flatMap(sidesOf), ...atTip.values()]);
  const merger = new Merger(texts);
  for (const file of shown) {
    const { how, change, was } = file;
    let [from, to] = [was ? was.after : change.before, change.after];
    if (needsTip(file)) {
      const tip = atTip.get(pathKey(change)) ?? null;
      const land = ({ before, after }: Change): Promise<Merged> => merger.merge(before, tip, after);
      const [earlier, later] = [await land(was ?? change), was ? await land(change) : tip];
      if (typeof earlier === "string" || typeof later === "string") {
        file.whole = true;
        [from, to] = how === "dropped" ? [change.after, change.before] : [change.before, change.after];
      } else {
        [from, to] = [earlier, later];
        if (sameEntry(from, to)) file.alike = !was ? "absorbed" : sameEntry(change.before, tip) ? "newer" : "elsewhere";
      }
    }
    file.sides = { from: texts.show(from), to: texts.show(to) };
  }
  return files;
}

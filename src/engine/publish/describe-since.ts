import { entriesAt } from "../../changes/diff-trees.ts";
import { type Merged, Merger } from "../../changes/merger.ts";
import type { ObjectSource } from "../../changes/object-source.ts";
import type { Change, Entry, PullRequestAction } from "../../core/action/pull-request-action.ts";
import { compareActions, pathKey, sameEntry } from "../../core/action/pull-request-action.ts";
import type { Oid } from "../../core/ids.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import type { Proposal } from "../../core/thread/state.ts";
import type { Verdict } from "../../core/verdict/verdict.ts";
import { CHANGED_BACK, type FileSince, renderSince } from "../../markdown/render-since.ts";
import type { Heads } from "../provenance/heads.ts";

const MAX_FILES_WITH_DIFF = 8;

type Differing = FileSince & { was?: Change };

interface Compared {
  live: { head: Oid };
  heads: Heads;
  reading: Reading;
  proposal: Pick<Proposal, "digest" | "digests">;
  decision: { verdict: Verdict; action: PullRequestAction | null };
}

/**
 * How a pull request that waits differs from what was last approved or, where no approval was lost, from its previous
 * digest. `keep` is what need not be worked out again.
 */
export async function describeSince(
  objects: ObjectSource,
  compared: Compared,
): Promise<{ text: string; approval: boolean; keep?: Reading["since"] } | null> {
  const { heads, reading, proposal } = compared;
  const { verdict, action } = compared.decision;
  if (action === null || verdict.outcome === "success") return null;
  const approved = verdict.reasons.findLast((reason) => reason.code === "digest-mismatch")?.approved;
  if (approved === proposal.digest) return { text: CHANGED_BACK, approval: true };
  if (approved && reading.since?.approved === approved) return { text: reading.since.text, approval: true };
  const previous = approved ?? proposal.digests.findLast((other) => other !== null && other !== proposal.digest);
  if (!previous) return null;
  const earlier = await heads.action(previous);
  const bases: [string, string] = [earlier.base, action.base];
  if (!approved)
    return {
      text: renderSince(differingFiles(earlier, action), `digest \`${previous.slice(0, 16)}\``, bases),
      approval: false,
    };
  const text = renderSince(await sinceApproval(objects, compared, earlier, action), "the last approval", bases);
  return { text, approval: true, keep: { approved, text } };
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
  objects: ObjectSource,
  { heads, live }: Compared,
  approved: PullRequestAction,
  current: PullRequestAction,
): Promise<FileSince[]> {
  const { texts } = objects;
  const files = differingFiles(approved, current);
  const shown = files.slice(0, MAX_FILES_WITH_DIFF);
  const paths = new Set(shown.filter(needsTip).map(({ change }) => pathKey(change)));
  const atTip: Map<string, Entry | null> =
    paths.size > 0 ? await entriesAt(objects, (await heads.comparison(live.head)).base.tree, paths) : new Map();
  await texts.preload([...shown.flatMap(sidesOf), ...atTip.values()]);
  const merger = new Merger(objects);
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

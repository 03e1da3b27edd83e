import { entriesAt } from "../../changes/diff-trees.ts";
import { type Merged, Merger } from "../../changes/merger.ts";
import { inTurns } from "../../changes/turns.ts";
import type { Change, Entry, PullRequestAction } from "../../core/action/pull-request-action.ts";
import { compareActions, pathKey, sameEntry } from "../../core/action/pull-request-action.ts";
import { UNREADABLE, unless } from "../../core/errors.ts";
import type { Account, Digest } from "../../core/ids.ts";
import { trustableBots } from "../../core/provenance/governance.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import type { Decision } from "../../core/thread/result.ts";
import type { StoredPullRequest } from "../../core/thread/state.ts";
import { asksOf, labelFor } from "../../core/verdict/asks.ts";
import { checkAlone, decided } from "../../core/verdict/check-at.ts";
import { lostApprovals, NO_STEP, nextStep } from "../../core/verdict/next-step.ts";
import { reportDenials, reportSigning } from "../../core/verdict/report.ts";
import { checkName, type Standing, unenforced } from "../../core/verdict/standing.ts";
import { isRefusedOnAnyBase } from "../../core/watch/touched.ts";
import { STATUS_MARKER } from "../../markdown/markers.ts";
import { renderLoss, renderPullRequest } from "../../markdown/render-pull-request.ts";
import { CHANGED_BACK, type FileSince, renderSince } from "../../markdown/render-since.ts";
import { previewMerge } from "../policy/preview.ts";
import { type PullPorts, proveCarried } from "../provenance/heads.ts";

const MAX_FILES_WITH_DIFF = 8;

type Differing = FileSince & { was?: Change };

/** A pull request as its pass has decided it. `links` are the issues that its body links. */
export interface Judged {
  reading: Reading;
  proposal: Readonly<StoredPullRequest>;
  links: number[];
  decision: Decision & { action: PullRequestAction | null };
}

interface Shown {
  standing: Standing;
  /** For the caller to store, and to pass in next time. */
  notes: Pick<StoredPullRequest, "told" | "reading">;
  announcements: { key: string; text: string }[];
}

export async function pullRequestStanding(ports: PullPorts, judged: Judged): Promise<Shown> {
  const { live, inForce, people, github, state } = ports;
  const { reading, proposal, links, decision } = judged;
  const { digest, revision, governed, provenance, trail } = proposal;
  const foreignLinks: number[] = [];
  for (const issue of links.toSorted((a, b) => a - b))
    if (!proposal.objectives.includes(issue) && (await state.loadObjective(issue))) foreignLinks.push(issue);
  const verdict = decided(decision.verdict.reasons, inForce.mode);
  const step = governed ? nextStep(proposal, decision) : NO_STEP;
  const since = await describeSince(ports, judged);
  const { lost, told } = lostApprovals(proposal, decision.verdict);
  const loginOf = ({ id, login }: Account): string => people.names.get(id) ?? login;
  const posted = checkName(live.base, live.defaultBranch.name, inForce.policy);
  const text = renderPullRequest({
    ...decision,
    conclusion: checkAlone(verdict).conclusion,
    step,
    proposal,
    names: people.names,
    since,
    mentions: lost.filter(({ first }) => first).map(({ by }) => loginOf(by)),
    unenforced: live.required && unenforced(live.required, posted, ports.appId),
    trustable: trustableBots(provenance?.traces ?? [], inForce.policy),
    repository: `${github.repository.owner}/${github.repository.name}`,
    diff: reading.mergeBase && { repositoryUrl: live.repositoryUrl, from: reading.mergeBase, to: live.head },
    foreignLinks,
    preview: await previewMerge(ports, proposal.id, reading.policy),
    commented:
      live.posts.some(({ by, body }) => by?.bot && body.startsWith(STATUS_MARKER)) ||
      (live.older !== null && (await state.loadStatusComment(proposal.id)).comment !== null),
  });
  const outsider = provenance?.outsider ?? false;
  const asks = asksOf(proposal, decision);
  const standing: Standing = {
    verdict,
    sharing: { base: live.base, since: Math.max(live.createdAt, trail?.at ?? 0), outsider },
    lines: step.lines,
    ...reportDenials(proposal.denials),
    ...(asks && { asks }),
    ...(asks && inForce.policy.labels && inForce.mode === "enforce" && { label: labelFor(asks, digest) }),
    ...(governed && { shows: digest ? { digest, revision } : undefined, button: step.button, quiet: live.draft }),
    ...(governed && reportSigning({ repository: ports.repository, number: live.number }, proposal, inForce.policy)),
    detailsUrl: live.url,
    text,
  };
  // An edit that adds a mention notifies, but GitHub does not say that it does so twice, so later losses get a comment.
  const announcements = lost
    .filter(({ first }) => !first)
    .map(({ by, comment }) => ({ key: `lost/${comment}`, text: renderLoss(loginOf(by)) }));
  const kept = { ...reading, since: since?.keep ?? reading.since, refused: isRefusedOnAnyBase(decision.verdict) };
  return { standing, notes: { told, reading: kept }, announcements };
}

/**
 * How a pull request that waits differs from what was last approved or, where no approval was lost, from its previous
 * digest. `keep` is what need not be worked out again.
 */
async function describeSince(
  ports: PullPorts,
  { reading, proposal, decision }: Judged,
): Promise<{ text: string; approval: boolean; keep?: Reading["since"] } | null> {
  const { verdict, action } = decision;
  if (action === null || verdict.outcome === "success") return null;
  const approved = verdict.reasons.findLast((reason) => reason.code === "digest-mismatch")?.approved;
  if (approved === proposal.digest) return { text: CHANGED_BACK, approval: true };
  if (approved && reading.since?.approved === approved) return { text: reading.since.text, approval: true };
  const previous = approved ?? proposal.digests.findLast((other) => other !== null && other !== proposal.digest);
  if (!previous) return null;
  const earlier = await ports.heads.action(previous);
  const bases: [string, string] = [earlier.base, action.base];
  if (!approved) {
    const text = await inTurns(
      renderSince(differingFiles(earlier, action), `digest \`${previous.slice(0, 16)}\``, bases),
    );
    return { text, approval: false };
  }
  const files = await withSides(ports, differingFiles(earlier, action));
  const clean = await wouldCarryOver(ports, files, approved, proposal.digest as Digest);
  const text = await inTurns(renderSince(files, "the last approval", bases, clean));
  return { text, approval: true, keep: { approved, text } };
}

/** Whether only the policy's `carry_over` kept the approval from holding. No text is fetched to find that out. */
async function wouldCarryOver(ports: PullPorts, files: Differing[], from: Digest, to: Digest): Promise<boolean> {
  const atHand = (entry: Entry | null): boolean => ports.objects.texts.show(entry)?.text !== null;
  const mayBeAlike = ({ sides, alike, change, was }: Differing): boolean =>
    sides ? alike !== undefined : was !== undefined && [was.before, was.after, change.before].every(atHand);
  if (ports.inForce.policy.carry_over !== "never" || !files.every(mayBeAlike)) return false;
  return (await unless(UNREADABLE, proveCarried(ports, from, to))) !== null;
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
async function withSides({ objects, heads, live }: PullPorts, files: Differing[]): Promise<FileSince[]> {
  const { texts } = objects;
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

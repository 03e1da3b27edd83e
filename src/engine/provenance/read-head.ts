import { checkLanding } from "../../changes/check-landing.ts";
import { directoriesOf } from "../../changes/diff-trees.ts";
import { digest } from "../../core/digest.ts";
import { TooLarge } from "../../core/errors.ts";
import type { Digest } from "../../core/ids.ts";
import { BUILT_IN_DIGEST } from "../../core/policy/built-in-risk.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import { textsSince } from "../publish/pull-request-standing.ts";
import type { PullPorts } from "./heads.ts";

/** What the head's commits say. That is all that a pull request needs while it is not governed. */
export async function readCommits({ heads, live, inForce }: PullPorts, earlier: Reading | null): Promise<Reading> {
  const { base, baseTip, head, rebaseMergeAllowed, mergeCommitAllowed } = live;
  const key = digest([base, baseTip, head, rebaseMergeAllowed, mergeCommitAllowed, inForce.digest, BUILT_IN_DIGEST]);
  if (earlier?.key === key) return earlier;
  const blank: Reading = { key, mergeBase: null, roots: [], obstacle: null, conflict: null, drafts: earlier?.drafts };
  return orTooLarge(blank, async () => {
    const { commits, mergeBase } = await heads.comparison(live.head);
    const own = new Set(commits.map(({ id }) => id));
    const roots = commits.filter(({ parents }) => !parents.some((parent) => own.has(parent))).map(({ id }) => id);
    return { mergeBase: mergeBase.id, roots };
  });
}

/** Adds the digest, and whether a merge would land it. `approved` is the digest of the last approval, lost or not. */
export async function readChanges(ports: PullPorts, reading: Reading, approved?: Digest): Promise<Reading> {
  const { objects, heads, live, inForce } = ports;
  if (reading.digest !== undefined) return reading;
  return orTooLarge(reading, async () => {
    const { digest, difference } = await heads.changes(live.head);
    if (approved && approved !== digest)
      objects.texts.expect(textsSince(await heads.action(approved), await heads.action(digest)));
    const options = { ...live, policy: inForce.policy, digest, drafts: reading.drafts };
    const landing = await checkLanding(objects, await heads.comparison(live.head), difference, options);
    const removed = new Set(difference.removedDirectories);
    const removedDirectories = [...removed]
      .filter((folder) => !removed.has(directoriesOf(folder).at(-2) ?? ""))
      .map((folder) => Buffer.from(folder, "latin1").toString());
    const ambiguous = landing.obstacle?.code === "ambiguous-merge-base";
    return { ...landing, removedDirectories, digest: ambiguous ? null : digest };
  });
}

async function orTooLarge(reading: Reading, read: () => Promise<Partial<Reading>>): Promise<Reading> {
  try {
    return { ...reading, ...(await read()) };
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    return { ...reading, digest: null, obstacle: { code: "too-large", limit: error.limit, of: error.of } };
  }
}

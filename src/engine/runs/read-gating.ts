import {
  callsOf,
  type Gating,
  type Guard,
  gatingOf,
  guardOf,
  keyOf,
  type Outlines,
  outline,
  type Source,
} from "../../core/action/gate-steps.ts";
import { MAX_WORKFLOW_BYTES } from "../../core/action/workflow.ts";
import type { Oid } from "../../core/ids.ts";
import type { GitHubPort } from "../ports.ts";

/** What is past these limits counts as a file that could not be read. */
const MAX_FILES = 50;
const MAX_BYTES = 2 * MAX_WORKFLOW_BYTES;

/** Reads a workflow and what it calls, at a run's commit and on the default branch: a request for each level of calls. */
export async function readGating(github: GitHubPort, path: string, commit: Oid, defaultTip: Oid): Promise<Gating> {
  const repository = `${github.repository.owner}/${github.repository.name}`;
  const guardAt = async (revision: Oid): Promise<Guard> => {
    const root = { repository, revision, path };
    return guardOf(root, await readOutlines(github, root));
  };
  const own = await guardAt(commit);
  const reviewed = commit === defaultTip ? own : await guardAt(defaultTip);
  const gating = gatingOf(own, reviewed);
  if (!gating.unheld) return gating;
  // An old tag or branch has steps that the default branch has since changed, and they were reviewed in their day.
  const fork = await github.readForkPoint(defaultTip, commit);
  return fork ? gatingOf(own, reviewed, fork === commit ? own : await guardAt(fork)) : gating;
}

async function readOutlines(github: GitHubPort, root: Source): Promise<Outlines> {
  const outlines: Outlines = new Map();
  let bytes = 0;
  for (let level = [root]; level.length > 0; ) {
    const texts = await github.readSources(level);
    for (const [index, source] of level.entries()) {
      const text = texts[index];
      bytes += text?.length ?? 0;
      outlines.set(keyOf(source), text && bytes <= MAX_BYTES ? outline(text, source, root) : null);
    }
    const called = level.flatMap((source) => callsOf(outlines.get(keyOf(source)) ?? null));
    const unread = new Map(called.filter((one) => !outlines.has(keyOf(one))).map((one) => [keyOf(one), one]));
    level = [...unread.values()].slice(0, MAX_FILES - outlines.size);
  }
  return outlines;
}

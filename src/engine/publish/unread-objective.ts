/** News that an issue's job has left unread may end its objective. Nothing passes or runs under it until that is read. */

import { digest } from "../../core/digest.ts";
import { HeldUp, PutOff } from "../../core/errors.ts";
import { pullRequestId } from "../../core/thread/state.ts";
import { checkAt } from "../../core/verdict/check-at.ts";
import type { PublishedCheck } from "../../core/verdict/publishing.ts";
import type { PlacedStanding } from "../../core/verdict/standing.ts";
import { renderCheck } from "../../markdown/render-check.ts";
import type { Commit, Ports } from "../ports.ts";
import { shutPullRequest } from "./place.ts";
import { lastMode, unevaluated } from "./standings.ts";

const MINUTE = 60_000;

const causeFor = (issue: number): string =>
  `The App has news of the objective #${issue} that it could not read yet. /countersign on #${issue} asks again`;

/** Shuts the greens that link the objective, or with `all` every check, and has each read again after `pause`. */
export async function shutLinking(ports: Ports, issue: number, { pause = MINUTE, all = false } = {}): Promise<Commit> {
  if ((await ports.state.loadObjective(issue)) === null) return [];
  const error = new (all ? HeldUp : PutOff)(causeFor(issue), pause);
  const writes: Commit = [];
  for (const job of await ports.state.linkingJobs(issue)) {
    const shut = "number" in job ? await shutPullRequest(ports, { number: job.number, head: null }, error) : [];
    if (shut.length > 0) writes.push(...shut, ["later", job, ports.now() + pause]);
  }
  return writes;
}

/** Whether a pull request's check has yet to say that it waits for this. A group's does not, since a red would dequeue it. */
export async function isUnexplained(
  { repository, state }: Ports,
  standings: PlacedStanding[],
  { fingerprint }: PublishedCheck,
  issue: number,
): Promise<boolean> {
  const [own, ...others] = standings.filter(({ live }) => live);
  if (!own || others.length > 0 || own.proposal !== pullRequestId(repository, own.number)) return false;
  const standing = unevaluated(causeFor(issue), await lastMode(state));
  const shut = checkAt(standings.map((one) => (one === own ? { ...own, standing } : one)));
  return shut !== null && digest(renderCheck(shut)) !== fingerprint;
}

/** Puts off a pass that would let something run from this pull request. */
export async function awaitObjectives({ state }: Ports, number: number): Promise<void> {
  const [issue] = await state.objectivesInDoubt([number]);
  if (issue !== undefined) throw new PutOff(causeFor(issue), MINUTE);
}

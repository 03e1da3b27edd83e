import { unlessBroken } from "../../core/errors.ts";
import { objectiveId } from "../../core/thread/state.ts";
import { STATUS_MARKER } from "../../markdown/markers.ts";
import { DRAFT_STATUS, renderObjective } from "../../markdown/render-objective.ts";
import type { Commit, LiveIssue, Ports } from "../ports.ts";
import { commentsDue } from "./place.ts";

/** What an issue's status comment says, from stored rows alone. Null if it has none, or a row is damaged. */
export function objectiveStatus(ports: Ports, issue: number): Promise<{ text: string; quiet?: boolean } | null> {
  return unlessBroken(readStatus(ports, issue));
}

async function readStatus({ state }: Ports, issue: number): ReturnType<typeof objectiveStatus> {
  const objective = await state.loadObjective(issue);
  if (objective === null) return (await state.hasOffers(issue)) ? { text: DRAFT_STATUS } : null;
  const links = (await state.loadLinks(issue)).toSorted((a, b) => a.number - b.number);
  const pulls = links.flatMap(({ number, progress }) => (progress ? { number, ...progress } : []));
  const agents = objective.logins ?? (await state.acceptedLogins(issue));
  // An issue that has been closed, or moved, is not worth a first comment.
  return { text: renderObjective(objective, agents, pulls), quiet: objective.status === "closed" };
}

/** Has the comment written again if it is in `doubt`, or if the issue's comments do not agree with what is stored. */
export async function repairObjectiveStatus(
  { repository, state }: Ports,
  number: number,
  { issue, posts, older }: LiveIssue,
  doubt: boolean,
): Promise<Commit> {
  const key = objectiveId(repository, number);
  const { comment, uncertain } = await state.loadStatusComment(key);
  const listed = posts.filter(({ by, body }) => by?.bot && body.startsWith(STATUS_MARKER));
  // A restored backup can be older than the comment.
  if (!comment) return listed.length > 0 && !uncertain ? [["status-comment", key, { uncertain: true }]] : [];
  const gone = issue !== null && older === null && posts.length > 0 && !listed.some(({ id }) => id === comment.id);
  return doubt || gone ? [["status-comment", key, { fingerprint: null }], commentsDue({ repository, number })] : [];
}

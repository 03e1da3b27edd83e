import { digest } from "../../core/digest.ts";
import { checkAt } from "../../core/verdict/check-at.ts";
import { isHeldBack, isWithdrawal, onceSent, rereadsOf, whileSending } from "../../core/verdict/publishing.ts";
import { isOwnPlace, type Place, type PlacedStanding } from "../../core/verdict/standing.ts";
import { passes } from "../../core/verdict/verdict.ts";
import { redactedSummary, renderCheck, withChainHead } from "../../markdown/render-check.ts";
import type { Commit, Ports, StatePort } from "../ports.ts";
import { isUnexplained, shutLinking } from "./unread-objective.ts";

const SECOND = 1000;
const MINUTE = 60 * SECOND;

/** Makes the check run at one place say what the proposals that stand there want. The only writer of check runs. */
export async function publishCheck(ports: Ports, { commit, name }: Place): Promise<Commit> {
  const { repository, state, github } = ports;
  const place = { commit, name };
  if (isOwnPlace(place)) await overwriteRedacted(ports, place);
  const { standings, stale } = await state.together(async (state) => {
    const standings = await standingsAt(state, repository, place);
    return { standings, stale: await state.anyInDoubt(rereadsOf(standings)) };
  });
  const published = await state.loadCheck(place);
  const check = checkAt(standings);
  if (check === null || isHeldBack(check, published, stale)) return [];
  const again = { kind: "check", repository, ...place } as const;
  const numbers = rereadsOf(standings).flatMap((job) => (job.kind === "pull-request" ? job.number : []));
  const [unread] = check.conclusion === "success" ? await state.objectivesInDoubt(numbers) : [];
  if (unread !== undefined) {
    const shuts = published.passing || (await isUnexplained(ports, standings, published, unread));
    return [...(shuts ? await shutLinking(ports, unread) : []), ["later", again, ports.now() + MINUTE]];
  }
  const output = renderCheck(check);
  const fingerprint = digest(output);
  // That of a run in progress is followed by its id, since it is the one to be brought up to date.
  const [last, unfinished] = published.fingerprint?.split(" ") ?? [];
  if (fingerprint === last) return [];

  // The head is no part of the fingerprint, so an entry that changes nothing here publishes nothing.
  const live = standings.filter((one) => one.live);
  const subjects = (live.length > 0 ? live : standings).map(({ proposal }) => proposal);
  const head = (await state.readChainHead(subjects)) ?? (await state.readChainHead());
  const { proposal } = check.speaker;
  const shows = check.speaker.live && output.shows;
  const sending: Commit = [["check", place, whileSending(published, check.conclusion)]];
  if (shows) sending.push(["publishing", proposal, shows, ports.now()]);
  const need = isWithdrawal(check, published) ? "withdrawal" : "work";
  const {
    id: run,
    at: githubAt,
    sentAt,
  } = await ports.paced({ need, write: true }, async () => {
    await ports.commit(sending);
    return {
      sentAt: ports.now(),
      ...(await github.writeCheck(place, withChainHead(output, head), Number(unfinished ?? 0))),
    };
  });
  const sent = output.conclusion === null ? `${fingerprint} ${run}` : fingerprint;
  const known = onceSent(published, { fingerprint: sent, passing: passes(check.conclusion), publishedAt: githubAt });
  const writes: Commit = [
    ["check", place, known],
    ["check-run", place, run],
  ];
  if (known.fingerprint === null) writes.push(["later", again, ports.now() + SECOND]);
  if (shows) writes.push(["publication", proposal, { ...shows, githubAt, sentAt }]);
  if (standings.length > 1) writes.push(["due", live.map(({ number }) => ({ kind: "thread", repository, number }))]);
  return writes;
}

export function standingsAt(state: StatePort, repository: number, { commit, name }: Place): Promise<PlacedStanding[]> {
  return state.findStandings({ repository, commit, name });
}

/** Takes redacted arguments out of the check runs that were posted earlier at one proposal's own place. */
async function overwriteRedacted({ state, github, appId, commit }: Ports, place: Place): Promise<void> {
  const digests = await state.loadOverwrites(place);
  if (digests.length === 0) return;
  await github.overwriteCheckRuns(appId, place, digests, redactedSummary);
  await commit([["overwritten", place, digests]]);
}

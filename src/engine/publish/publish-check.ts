import { digest } from "../../core/digest.ts";
import type { Job } from "../../core/jobs.ts";
import { FORGOTTEN_REFUSALS } from "../../core/jobs.ts";
import { type CheckOutput, checkRunName, type Place } from "../../core/verdict/standing.ts";
import { passes } from "../../core/verdict/verdict.ts";
import { writeCheck } from "../../github/checks.ts";
import { renderSharedCheck } from "../../markdown/render-shared.ts";
import { withChainHead } from "../../markdown/with-chain-head.ts";
import { saveCheckRun } from "../../store/check-runs.ts";
import { loadCheck, saveCheck } from "../../store/checks.ts";
import { savePublication, savePublishing } from "../../store/publications.ts";
import { anyQueued, enqueue, enqueueLater } from "../../store/queue/queue.ts";
import { readChainHead } from "../../store/read-ledger.ts";
import { findStandings, type PlacedStanding } from "../../store/standings.ts";
import type { Db } from "../../store/tables.ts";
import type { Gate } from "../gate.ts";

const SECOND = 1000;

/** Makes the check run at one place say what the proposals that stand there want. The only writer of check runs. */
export async function publishCheck(gate: Gate, place: Place): Promise<void> {
  const { db, repository } = gate;
  const { commit, name } = place;
  const { standings, stale } = await db.transaction().execute((db) => readStandings(db, repository, place));
  const shareable = checkRunName(place) === name;
  const live = standings.filter((one) => one.live);
  const published = await loadCheck(db, repository, place);
  const output = live.length > 0 ? renderSharedCheck(live) : withdrawal(standings, published.passing || !shareable);
  if (!output) return;
  const fingerprint = digest(output);
  if (fingerprint === published.fingerprint) return;
  const passing = passes(output.conclusion);
  if (output.conclusion === "success" && stale && shareable) return;

  // The head is no part of the fingerprint, so an entry that changes nothing here publishes nothing.
  const subjects = (live.length > 0 ? live : standings).map(({ proposal }) => proposal);
  const head = (await readChainHead(db, repository, subjects)) ?? (await readChainHead(db, repository));
  const shown = live.find(({ standing }) => output.shows && standing.shows === output.shows);
  await db.transaction().execute(async (db) => {
    await saveCheck(db, repository, place, { ...published, fingerprint: null, passing: passing || published.passing });
    if (shown && output.shows) await savePublishing(db, shown.proposal, output.shows, gate.now());
  });
  const sentAt = gate.now();
  const { id: run, at: githubAt } = await writeCheck(gate.github, place, withChainHead(output, head));
  // GitHub does not say which of two runs from the same second counts, so a green that recent is taken away twice.
  const repeat = published.passing && !passing && githubAt <= published.publishedAt;
  await gate.finish(async (db) => {
    await saveCheck(db, repository, place, {
      fingerprint: repeat ? null : fingerprint,
      passing: passing || repeat,
      publishedAt: repeat ? 0 : githubAt,
    });
    await saveCheckRun(db, repository, place, run, gate.now());
    if (repeat) await enqueueLater(db, { kind: "check", repository, commit, name }, gate.now() + SECOND);
    if (shown && output.shows) await savePublication(db, shown.proposal, { ...output.shows, githubAt, sentAt });
    for (const { number } of standings.length > 1 ? live : [])
      await enqueue(db, { kind: "thread", repository, number }, gate.now());
  });
}

/** They are stale if a pass is due, which may know better and queues this job again when it ends. */
async function readStandings(
  db: Db,
  repository: number,
  { commit, name }: Place,
): Promise<{ standings: PlacedStanding[]; stale: boolean }> {
  const standings = (await findStandings(db, { repository, commit })).filter((one) => one.name === name);
  const rereads = standings
    .filter(({ live }) => live)
    .flatMap(({ number, standing }): Job[] => [
      ...(standing.members ?? [number]).map((one): Job => ({ kind: "pull-request", repository, number: one })),
      ...(standing.members ? [{ kind: "group" as const, repository, base: "", commit }] : []),
    ]);
  return { standings, stale: rereads.length > 0 && (await anyQueued(db, [...rereads, FORGOTTEN_REFUSALS])) };
}

/** With nobody left at a place, a green stays only if it was merged. */
function withdrawal(left: PlacedStanding[], passing: boolean): CheckOutput | null {
  const departed = left.find(({ standing }) => !passes(standing.conclusion));
  return passing && departed ? renderSharedCheck([departed]) : null;
}

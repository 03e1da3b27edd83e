import type { LedgerEvent } from "../core/events.ts";
import { matchGlobs } from "../core/glob.ts";
import type { Oid } from "../core/ids.ts";
import type { ThreadNotice } from "../core/notice.ts";
import type { Policy } from "../core/policy.ts";
import { emptyDigest, endSession, retract } from "../core/proposal.ts";
import { OTHER_BASE_CHECK, REQUIRED_CHECK } from "../core/standing.ts";
import { GitHubError } from "../github/github-error.ts";
import { type LivePullRequest, readPullRequest } from "../github/read-pull-request.ts";
import { saveAnswer } from "../store/answers.ts";
import { forgetChecks } from "../store/checks.ts";
import { type Delivery, finishDeliveries, pendingDeliveries } from "../store/deliveries.ts";
import { saveDocument } from "../store/documents.ts";
import { appendToLedger } from "../store/ledger.ts";
import { loadProposal, saveProposal } from "../store/proposals.ts";
import { loadPublications } from "../store/publications.ts";
import { enqueue, enqueueLater, type Job } from "../store/queue.ts";
import { findStandings, type PlacedStanding, saveStanding } from "../store/standings.ts";
import { saveStatusComment } from "../store/status-comments.ts";
import type { Db } from "../store/tables.ts";
import { STATUS_MARKER } from "../thread/markers.ts";
import { approvalLines, renderDeparture, renderUnevaluated } from "../thread/render-standing.ts";
import { advance, type Passage } from "./advance.ts";
import { Conversation } from "./conversation.ts";
import { followPushes } from "./follow-pushes.ts";
import type { Gate } from "./gate.ts";
import { Heads } from "./heads.ts";
import { answer, type Hearing, hear, type Outcome } from "./hear.ts";
import { type Judgement, judgePullRequest } from "./judge-pull-request.ts";
import { newPullRequestState, type PullRequestState, pullRequestId } from "./pull-request-state.ts";
import { readCommits } from "./read-head.ts";
import { readPolicy } from "./read-policy.ts";
import { shutPullRequest, type Whereabouts } from "./shut-pull-request.ts";
import { stand } from "./stand.ts";

/** One pass over a pull request: read, decide, record. Publishing is queued in the transaction that records. */
export async function reconcilePullRequest(gate: Gate, number: number): Promise<void> {
  const deliveries = await pendingDeliveries<ThreadNotice>(gate.db, {
    kind: "pull-request",
    repository: gate.repository,
    number,
  });
  const whereabouts: Whereabouts = { head: deliveries.map(({ notice }) => headOf(notice)).findLast(Boolean) ?? null };
  try {
    await reconcile(gate, number, deliveries, whereabouts);
  } catch (error) {
    await shutPullRequest(gate, number, whereabouts, error);
    throw error;
  }
}

async function reconcile(
  gate: Gate,
  number: number,
  deliveries: Delivery<ThreadNotice>[],
  whereabouts: Whereabouts,
): Promise<void> {
  const { db, repository } = gate;
  const job: Job = { kind: "pull-request", repository, number };
  const notices = deliveries.map(({ notice }) => notice);
  const readAt = gate.now();
  const live = await readPullRequest(gate.github, number);
  const open = live.state === "OPEN";
  whereabouts.head = live.head;
  const inForce = await readPolicy(gate, live.defaultBranch, readAt);
  const { policy } = inForce;
  const place = { commit: live.head, name: checkName(live.base, live, policy) };
  whereabouts.name = place.name;

  const stored = await loadProposal<PullRequestState>(db, pullRequestId(repository, number));
  const state = stored ?? newPullRequestState(repository, live);
  const events: LedgerEvent[] = [];
  const record = (event: LedgerEvent): void => void events.push(structuredClone(event));
  const conversation = await Conversation.open(gate, number, live.posts, deliveries);
  const publications = await loadPublications(db, state.id);
  const empty = emptyDigest(`refs/heads/${live.base}`);
  const hearing: Hearing = { proposal: state, policy, conversation, publications, empty, record };
  for (const { comment } of state.approvals) if (!(await conversation.intact(comment))) retract(state, comment, record);
  const heard = await conversation.unanswered();

  let outcomes: Outcome[] = [];
  let judgement: Judgement | null = null;
  let heads: Heads | null = null;
  if (open) {
    if (live.baseTip === null) throw new GitHubError("The base branch no longer exists");
    heads = new Heads(gate, { name: live.base, tip: live.baseTip });
    const [pushes, reading] = await Promise.all([
      followPushes(gate, live, state.trail, notices),
      readCommits(heads, live, inForce, state.reading),
    ]);
    state.reading = reading;
    const passage: Passage = { gate, live, state, heads, pushes, contract: inForce.digest, hearing, record };
    outcomes = await advance(passage, heard);
    judgement = await judgePullRequest(passage, inForce);
    state.base = live.base;
  } else {
    endSession(state, live.state === "MERGED" ? "merged" : "closed", record);
    for (const one of heard) outcomes.push(await hear(one, hearing));
  }
  answer(outcomes, hearing, approvalLines(state));

  const refresh = outcomes.some((outcome) => outcome.refresh);
  const departure = ({ commit, standing }: PlacedStanding) => {
    if (live.state === "MERGED" && commit === live.head) return standing;
    return renderDeparture(number, live.state === "CLOSED" ? "closed" : commit === live.head ? "retargeted" : "moved");
  };
  await gate.finish(async (db) => {
    const now = gate.now();
    await saveDocument(db, inForce.digest, policy);
    for (const [digest, action] of heads?.computed ?? []) await saveDocument(db, digest, action);
    await appendToLedger(db, repository, state.id, events, now);
    await saveProposal(db, state, {
      repository,
      number,
      kind: "pull_request",
      open,
      base: live.base,
      policyKey: inForce.key,
    });
    // Who pushed is of use only once the pull request is open again.
    await finishDeliveries(
      db,
      deliveries.filter(({ notice }) => open || !["pushed", "opened"].includes(notice.kind)),
    );
    for (const one of conversation.answers) await saveAnswer(db, repository, number, one);
    if (refresh) await forgetChecks(db, repository, live.head);
    if (refresh || notices.some(({ kind }) => kind === "status-tampered"))
      await saveStatusComment(db, state.id, { fingerprint: null });
    if (!stored && live.posts.some(({ body }) => body.startsWith(STATUS_MARKER)))
      await saveStatusComment(db, state.id, { uncertain: true });
    if (open) await awaitSiblings(db, gate, live, policy, refresh);
    await stand(
      db,
      { proposal: state.id, repository, number },
      judgement && { ...place, standing: judgement.standing },
      departure,
      now,
    );
    if (judgement?.againAt) await enqueueLater(db, job, judgement.againAt);
  });
}

function checkName(base: string, live: LivePullRequest, { branches }: Policy): string {
  return (branches ? matchGlobs(branches)(base) : base === live.defaultBranch.name) ? REQUIRED_CHECK : OTHER_BASE_CHECK;
}

function headOf(notice: ThreadNotice): Oid | null {
  return notice.kind === "pushed" ? notice.push.after : "head" in notice ? notice.head : null;
}

/** Another pull request with this head would inherit a green, so it holds the check shut until it has a verdict too. */
async function awaitSiblings(
  db: Db,
  { repository, now }: Gate,
  live: LivePullRequest,
  policy: Policy,
  refresh: boolean,
): Promise<void> {
  const standing = renderUnevaluated("A pull request with this commit has not been read yet", policy.mode);
  const others = (await findStandings(db, { repository, commit: live.head })).filter(
    (one) => one.live && one.number !== live.number,
  );
  const due = refresh ? others.map(({ number }) => number) : [];
  for (const { number, base } of live.siblings) {
    const name = checkName(base, live, policy);
    if (others.some((other) => other.number === number && other.name === name)) continue;
    const proposal = pullRequestId(repository, number);
    await saveStanding(db, {
      proposal,
      repository,
      number,
      commit: live.head,
      name,
      live: true,
      standing: { ...standing, statusComment: undefined },
    });
    due.push(number);
  }
  for (const number of due) await enqueue(db, { kind: "pull-request", repository, number }, now());
}

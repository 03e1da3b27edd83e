import { digest } from "../../core/digest.ts";
import { GitHubError, unless } from "../../core/errors.ts";
import { TIMEOUT } from "../../core/github-site.ts";
import { createComment, react, readOwnComments, updateAndAdd, updateComment } from "../../github/comments.ts";
import { paragraphs } from "../../markdown/markdown.ts";
import { replyMarker, statusMarker } from "../../markdown/markers.ts";
import { withoutArguments } from "../../markdown/render-arguments.ts";
import { renderSharedReason } from "../../markdown/render-shared.ts";
import { type Answer, loadAnswers, saveAnswer } from "../../store/answers.ts";
import { savePublication, savePublishing } from "../../store/publications.ts";
import { findStandings, type PlacedStanding } from "../../store/standings.ts";
import { type CommentIds, loadStatusComment, saveStatusComment } from "../../store/status-comments.ts";
import type { Gate } from "../gate.ts";

/** Brings a thread's status comments up to date, then sends the answers that are due. The only writer of comments. */
export async function publishThread(gate: Gate, number: number): Promise<void> {
  const { db, repository } = gate;
  const standings = (await findStandings(db, { repository, number })).filter(({ standing }) => standing.statusComment);
  // A proposal's live standing speaks for it, and failing that the last one that it left.
  const speaking = new Map(
    standings.toSorted((a, b) => Number(a.live) - Number(b.live)).map((one) => [one.proposal, one]),
  );
  const attempts = new Attempts(gate);
  for (const placed of speaking.values()) await attempts.make(() => publishStatus(gate, placed));
  const due = (await loadAnswers(db, repository, number)).filter(({ state }) => state !== "done");
  // Reactions go last, since even a rate limit on them must not keep a reply back.
  for (const answer of due.toSorted((a, b) => Number(a.reply === null) - Number(b.reply === null)))
    await attempts.make(() => publishAnswer(gate, number, answer));
  attempts.conclude();
}

/** Lets a write that GitHub refuses leave the others alone. The job then fails, and only what is left is tried again. */
class Attempts {
  #failure: { error: GitHubError; at: number } | null = null;

  constructor(private readonly gate: Gate) {}

  async make(write: () => Promise<void>): Promise<void> {
    // In an outage each request would wait for its own time-out.
    if (this.#failure && this.gate.now() > this.#failure.at + TIMEOUT) return;
    await write().catch((error: unknown) => {
      if (!(error instanceof GitHubError) || error.pause !== null) throw error;
      this.#failure ??= { error, at: this.gate.now() };
    });
  }

  conclude(): void {
    if (this.#failure) throw this.#failure.error;
  }
}

async function publishStatus(gate: Gate, placed: PlacedStanding): Promise<void> {
  const { db, github, repository } = gate;
  const { proposal, number, commit, name, live, standing } = placed;
  const sharers = (await findStandings(db, { repository, commit })).filter(
    (one) => live && one.live && one.name === name,
  );
  const body = `${statusMarker(proposal)}\n${paragraphs(standing.statusComment, renderSharedReason(sharers))}`;
  const fingerprint = digest([body]);
  const known = await loadStatusComment(db, proposal);
  if (known.fingerprint === fingerprint) return;
  let comment = known.uncertain ? await findOwn(gate, number, statusMarker(proposal)) : known.comment;
  if (comment === null && (!live || standing.quiet)) return;
  await db.transaction().execute(async (db) => {
    await saveStatusComment(db, proposal, { fingerprint: null });
    if (standing.shows) await savePublishing(db, proposal, standing.shows, gate.now());
  });
  const sentAt = gate.now();
  // Whoever edited or deleted the comment may have been removing a secret.
  const { execution, reasons } = standing.report;
  const answered = execution !== undefined && (execution.stage !== "pending" || reasons.includes("denied"));
  const again = answered ? withoutArguments(body) : body;
  let githubAt = comment && (await editStatus(gate, number, comment, known.fingerprint === null ? again : body));
  if (githubAt === null) {
    await saveStatusComment(db, proposal, { uncertain: true });
    const { data, at } = await createComment(github, number, known.comment || comment ? again : body);
    [comment, githubAt] = [{ id: data.id, nodeId: data.node_id }, at];
  }
  if (standing.shows) await savePublication(db, proposal, { ...standing.shows, githubAt, sentAt });
  await saveStatusComment(db, proposal, { comment, fingerprint, uncertain: false });
}

/** Gives the time of the edit, or null if the comment was deleted. Announcements that are due go in the same request. */
async function editStatus(gate: Gate, number: number, comment: CommentIds, body: string): Promise<number | null> {
  const { db, github, repository } = gate;
  const announcements = (await loadAnswers(db, repository, number)).filter(
    ({ state, account, nodeId }) => state === "due" && account === 0 && nodeId !== "",
  );
  if (announcements.length === 0) return (await updateComment(github, comment.id, body))?.at ?? null;
  const mark = async (state: Answer["state"]): Promise<void> => {
    for (const answer of announcements) await saveAnswer(db, repository, number, { ...answer, state });
  };
  await mark("sending");
  const additions = announcements.map((answer) => ({ subjectId: answer.nodeId, body: replyBody(answer) }));
  const at = await updateAndAdd(github, { id: comment.nodeId, body }, additions);
  if (at !== null) await mark("done");
  return at;
}

function replyBody({ comment, reply }: Answer): string {
  return `${replyMarker(comment)}\n${reply}`;
}

async function publishAnswer(gate: Gate, number: number, answer: Answer): Promise<void> {
  const { db, github, repository } = gate;
  const marker = replyMarker(answer.comment);
  if (answer.reply === null) {
    // A locked thread takes no reaction, and the command has been obeyed all the same.
    await unless([403, 410, 422], react(github, answer.nodeId));
  } else if (answer.state === "due" || (await findOwn(gate, number, marker)) === null) {
    await saveAnswer(db, repository, number, { ...answer, state: "sending" });
    await createComment(github, number, replyBody(answer));
  }
  await saveAnswer(db, repository, number, { ...answer, state: "done" });
}

/** A comment whose creation went unanswered is looked up, never sent again. */
async function findOwn({ github, appId }: Gate, number: number, marker: string): Promise<CommentIds | null> {
  return (await readOwnComments(github, number, appId)).find(({ body }) => body.startsWith(marker)) ?? null;
}

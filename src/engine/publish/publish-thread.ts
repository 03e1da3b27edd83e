import { digest } from "../../core/digest.ts";
import { GitHubError, PutOff, unless } from "../../core/errors.ts";
import { TIMEOUT } from "../../core/github-site.ts";
import { objectiveId, pullRequestId } from "../../core/thread/state.ts";
import { checkAlone, checkAt } from "../../core/verdict/check-at.ts";
import type { PlacedStanding, Standing } from "../../core/verdict/standing.ts";
import { paragraphs } from "../../markdown/markdown.ts";
import { replyMarker, STATUS_MARKER, statusMarker } from "../../markdown/markers.ts";
import { withoutArguments } from "../../markdown/render-arguments.ts";
import { renderSharedHead } from "../../markdown/render-check.ts";
import type { Answer, CommentIds, Commit, Ports } from "../ports.ts";
import { objectiveStatus } from "./objective-status.ts";
import { standingsAt } from "./publish-check.ts";

/** Brings a thread's status comments up to date, then sends the answers that are due. The only writer of comments. */
export async function publishThread(ports: Ports, { number }: { number: number }): Promise<Commit> {
  const { state, repository } = ports;
  const standings = await state.findStandings({ repository, number, unsettled: true });
  const shown = standings.filter(({ standing }) => standing.text.statusComment);
  // A proposal's live standing speaks for it, and failing that the last one that it left.
  const speaking = new Map(shown.toSorted((a, b) => Number(a.live) - Number(b.live)).map((one) => [one.proposal, one]));
  // A write that GitHub refuses leaves the others alone. The job then fails, and only what is left is tried again.
  let failure: { error: GitHubError; at: number } | undefined;
  const attempt = async (write: () => Promise<unknown>): Promise<unknown> => {
    // In an outage each request would wait for its own time-out.
    if (failure && ports.now() > failure.at + TIMEOUT) return;
    return write().catch((error: unknown) => {
      // One account's answers may have to wait where another's need not.
      if (!(error instanceof GitHubError) || (error.pause !== null && !(error instanceof PutOff))) throw error;
      failure ??= { error, at: ports.now() };
      return error;
    });
  };
  const settled: Commit = [];
  for (const placed of speaking.values())
    await attempt(() => publishStanding(ports, placed).then(() => void settled.push(...settling(placed))));
  let due = await state.unsentAnswers(number);
  // Read after the answers, so that it comes before any draft: an edited comment below a draft casts doubt on it.
  const objective = speaking.has(pullRequestId(repository, number)) ? null : await objectiveStatus(ports, number);
  if (objective) {
    const status = { ...objective, key: objectiveId(repository, number), number, marker: STATUS_MARKER };
    // Its issue may have been deleted.
    await attempt(() => unless([404, 410], publishStatus(ports, status)));
    due = await state.unsentAnswers(number);
  }
  // Reactions go last, since even a rate limit on them must not keep a reply back.
  const waiting = new Set<number>();
  for (const answer of due.toSorted((a, b) => Number(a.reply === null) - Number(b.reply === null))) {
    const { account, reply, state } = answer;
    if (waiting.has(account)) continue;
    const paced = { need: "comment", account, write: reply !== null && state === "due" } as const;
    const error = await attempt(() => ports.paced(paced, () => publishAnswer(ports, number, answer)));
    if (error instanceof PutOff) waiting.add(account);
  }
  if (failure) throw failure.error;
  return settled;
}

/** No later run needs to look at an execution that is shown as over, unless a pass has placed it anew meanwhile. */
function settling(shown: PlacedStanding): Commit {
  const { proposal, live, standing } = shown;
  if (!live || standing.verdict.kind !== "over") return [];
  return [["unless", ["standings-differ", { [proposal]: [shown] }], [["settled", proposal]]]];
}

/** A comment that is kept up to date in place. `key` is what its id is stored under. */
interface Status {
  key: string;
  number: number;
  marker: string;
  text: string;
  /** One that exists is edited, but none is created. */
  quiet?: boolean;
  shows?: Standing["shows"];
  /** If somebody else has changed it, it is written again without its arguments. */
  answered?: boolean;
}

async function publishStanding(ports: Ports, placed: PlacedStanding): Promise<void> {
  const { state, repository } = ports;
  const { proposal, number, live, standing } = placed;
  const { shows, execution, verdict } = standing;
  const { statusComment, earlier = [] } = standing.text;
  for (const { round, text } of earlier) {
    const key = `${proposal}/${round}`;
    await setAside(ports, proposal, key);
    await publishStatus(ports, { key, number, marker: statusMarker(proposal, round), text });
  }
  const check = live ? checkAt(await standingsAt(state, repository, placed)) : null;
  await publishStatus(ports, {
    key: proposal,
    number,
    marker: statusMarker(proposal, (earlier.at(-1)?.round ?? -1) + 1),
    text: paragraphs(statusComment, renderSharedHead(check?.shared ?? [])),
    quiet: !live || standing.quiet,
    shows,
    answered: execution && (execution.stage !== "pending" || checkAlone(verdict).reasons.includes("denied")),
  });
}

/** Gives the proposal's comment to a round that is over, unless that has been done. */
async function setAside({ state, commit }: Ports, proposal: string, key: string): Promise<void> {
  const own = await state.loadStatusComment(key);
  if (own.comment || own.uncertain) return;
  const { comment, uncertain } = await state.loadStatusComment(proposal);
  await commit([
    ["status-comment", key, { comment, uncertain: uncertain || comment === null }],
    ["status-comment", proposal, { comment: null, fingerprint: null, uncertain }],
  ]);
}

async function publishStatus(ports: Ports, status: Status): Promise<void> {
  const { key, number, marker, text, quiet } = status;
  const body = `${marker}\n${text}`;
  const fingerprint = digest([body]);
  const known = await ports.state.loadStatusComment(key);
  if (known.fingerprint === fingerprint) return;
  const comment = known.uncertain ? await findOwn(ports, number, marker) : known.comment;
  if (comment === null && quiet) return;
  await ports.paced({ need: "comment", write: true }, () =>
    sendStatus(ports, status, { body, fingerprint }, known, comment),
  );
}

async function sendStatus(
  ports: Ports,
  { key, number, shows, answered }: Status,
  { body, fingerprint }: { body: string; fingerprint: string },
  known: { fingerprint: string | null; comment: CommentIds | null },
  found: CommentIds | null,
): Promise<void> {
  const { github } = ports;
  let comment = found;
  const sending: Commit = [["status-comment", key, { fingerprint: null }]];
  if (shows) sending.push(["publishing", key, shows, ports.now()]);
  await ports.commit(sending);
  const sentAt = ports.now();
  // Whoever edited or deleted the comment may have been removing a secret.
  const again = answered ? withoutArguments(body) : body;
  let githubAt = comment && (await editStatus(ports, number, comment, known.fingerprint === null ? again : body));
  if (githubAt === null) {
    await ports.commit([["status-comment", key, { uncertain: true }]]);
    const { data, at } = await github.createComment(number, known.comment || comment ? again : body);
    [comment, githubAt] = [{ id: data.id, nodeId: data.node_id }, at];
  }
  const sent: Commit = [["status-comment", key, { comment, fingerprint, uncertain: false }]];
  if (shows) sent.push(["publication", key, { ...shows, githubAt, sentAt }]);
  await ports.commit(sent);
}

/**
 * Gives the time of the edit, or null if the comment was deleted. Announcements that are due go in the same request, and
 * so does a reaction that is the only answer left.
 */
async function editStatus(ports: Ports, number: number, comment: CommentIds, body: string): Promise<number | null> {
  const { github } = ports;
  const left = await ports.state.unsentAnswers(number);
  const reaction = left.length === 1 && left[0]?.reply === null ? left[0] : null;
  const both = reaction && (await github.updateAndReact({ id: comment.nodeId, body }, reaction.nodeId));
  if (both?.reacted) await mark(ports, number, left, "done");
  if (both) return both.at;
  const announcements = left.filter(({ state, account, nodeId }) => state === "due" && account === 0 && nodeId !== "");
  if (announcements.length === 0) return (await github.updateComment(comment.id, body))?.at ?? null;
  await mark(ports, number, announcements, "sending");
  const additions = announcements.map((answer) => ({ subjectId: answer.nodeId, body: replyBody(answer) }));
  const at = await github.updateAndAdd({ id: comment.nodeId, body }, additions);
  if (at !== null) await mark(ports, number, announcements, "done");
  return at;
}

function mark(ports: Ports, number: number, answers: Answer[], state: Answer["state"]): Promise<void> {
  return ports.commit(answers.map((answer) => ["answer", number, { ...answer, state }]));
}

function replyBody({ comment, reply }: Answer): string {
  return `${replyMarker(comment)}\n${reply}`;
}

async function publishAnswer(ports: Ports, number: number, answer: Answer): Promise<void> {
  const { github } = ports;
  const marker = replyMarker(answer.comment);
  if (answer.reply === null) {
    // A locked thread takes no reaction, and the command has been obeyed all the same.
    await unless([403, 410, 422], github.react(answer.nodeId));
  } else if (answer.state === "due" || (await findOwn(ports, number, marker)) === null) {
    await mark(ports, number, [answer], "sending");
    await github.createComment(number, replyBody(answer));
  }
  await mark(ports, number, [answer], "done");
}

/** A comment whose creation went unanswered is looked up, never sent again. */
async function findOwn({ github, appId }: Ports, number: number, marker: string): Promise<CommentIds | null> {
  return (await github.readOwnComments(number, appId)).find(({ body }) => body.startsWith(marker)) ?? null;
}

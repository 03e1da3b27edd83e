import { breathe } from "../../changes/turns.ts";
import type { ThreadJob } from "../../core/jobs.ts";
import { readSigned } from "../../core/signature/statement.ts";
import { approvalKey, type Comment, isApprovalKey, nativeApproval, withdrawal } from "../../core/thread/command.ts";
import type { Heard } from "../../core/thread/input.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { inOrderWritten } from "../../core/thread/order.ts";
import { isStatusComment, replyMarker } from "../../markdown/markers.ts";
import { parseCommands, parseReview, reasonIn } from "../../markdown/parse-commands.ts";
import { fetching } from "../lookups.ts";
import type { Answer, Commit, Delivery, Ports, Post, Posts, Write } from "../ports.ts";
import { commentsDue } from "../publish/place.ts";
import { commandsWithoutSecrets } from "../withhold-secrets.ts";
import { isComment, Listing } from "./listing.ts";

const MAX_REPLIES_AN_HOUR = 20;
const HOUR = 3_600_000;
/** How long the delivery of GitHub's own Approve is waited for, before its giver is asked for the line. */
const DELIVERY_WAIT = 60_000;

type Listed = Omit<Post, "approves"> & { approves?: boolean };

/** The comments of one thread within a pass: those that have had no answer, and the answers to them. */
export class Conversation {
  readonly #answers: Answer[] = [];
  readonly #listing: Listing;
  readonly #tampered: Set<string>;
  readonly #delivered: (Omit<Delivery<ThreadNotice>, "notice"> & { comment: Comment })[];
  /** By account, how many replies it has had within the hour. */
  readonly #replies = new Map<number, number>();
  /** The keys of the comments that still lack an answer, once they have been looked for. */
  #waiting: Set<string> | null = null;
  /** When to stop waiting for a delivery. */
  #patientUntil: number | null = null;

  constructor(
    private readonly ports: Ports,
    private readonly job: ThreadJob,
    newest: Posts,
    deliveries: Delivery<ThreadNotice>[],
    names: Map<number, string>,
  ) {
    this.#tampered = new Set(deliveries.flatMap(({ notice }) => (notice.kind === "tampered" ? notice.comment : [])));
    this.#delivered = deliveries.flatMap(({ notice, ...delivery }) =>
      notice.kind === "commented" ? { ...delivery, comment: notice.comment } : [],
    );
    const nodeIds = new Map(this.#delivered.map(({ comment }) => [comment.key, comment.nodeId]));
    this.#listing = new Listing(ports, job, newest, names, nodeIds);
  }

  /** Oldest first. A delivery keeps the text of a comment that was deleted or edited before this pass. */
  async unanswered(): Promise<Heard[]> {
    const told = new Set(this.#delivered.map(({ comment }) => comment.key));
    const found: Heard[] = [];
    for await (const posts of this.#listing.news(this.#tampered))
      found.push(...(await this.#untoldIn(posts, told)), ...(await this.#undeliveredIn(posts, told)));
    const done = await this.#answeredAmong([...told]);
    const heard: Heard[] = [];
    for (const { comment: sent, receivedAt, recovered } of this.#delivered) {
      if (done.has(sent.key)) continue;
      done.add(sent.key);
      const comment = sent.unsaid ? await this.#withWriter(sent) : sent;
      const intact = comment.implied ?? (await fetching(() => this.intact(comment.key)));
      heard.push({ comment, intact, rewritten: false, receivedAt: recovered ? null : receivedAt });
    }
    heard.push(...found);
    this.#waiting = new Set(heard.map(({ comment }) => comment.key));
    // A comment that no delivery told of has not been through the intake, nor has one that an earlier release stored.
    for (const one of heard)
      one.comment = { ...one.comment, commands: await commandsWithoutSecrets(one.comment.commands, this.ports.seal) };
    return inOrderWritten(heard);
  }

  /** What these posts say that has had no answer, apart from what deliveries have `told` of. */
  async #untoldIn(posts: Listed[], told: Set<string>): Promise<Heard[]> {
    const said = posts.flatMap(({ by, ...post }) => {
      if (by === null) return [];
      // Anyone with write access can edit a review, so only its first text is its writer's reason.
      const why = post.withdraws && !post.edited ? reasonIn(post.body) : "";
      const implied = post.withdraws && withdrawal(post.id, post.withdraws.how, by, post.withdraws.at, why);
      // An edit is answered under its own key, because the delivery of the first text may still come.
      const key = post.edited ? `${post.key}/edited` : post.key;
      const keys = told.has(post.key) || (by.bot && (post.edited || isStatusComment(post.body))) ? [] : [post.key, key];
      return { post, by, key, keys, implied: implied && !told.has(implied.key) ? implied : null };
    });
    const done = await this.#answeredAmong(said.flatMap(({ keys, implied }) => keys.concat(implied?.key ?? [])));
    const heard: Heard[] = [];
    for (const { post, by, key, keys, implied } of said) {
      if (implied && !done.has(implied.key))
        heard.push({ comment: implied, intact: true, rewritten: false, receivedAt: null });
      await breathe();
      const parse = post.approves ? parseReview : parseCommands;
      const typed = keys.length === 0 || keys.some((one) => done.has(one)) ? [] : parse(post.body);
      if (typed.length === 0) continue;
      const { id, nodeId, at, body, edited } = post;
      const full = isComment(key) && !edited ? await this.ports.github.readComment(id) : undefined;
      const intact = !edited && full !== null && (full?.body ?? body) === body && this.intact(key);
      const signature = (intact && isComment(key) && readSigned(body)) || undefined;
      const comment = { key, id, nodeId, by, at, commands: typed, viaApp: Boolean(full?.app), signature };
      heard.push({ comment, intact, rewritten: edited, receivedAt: null });
    }
    return heard;
  }

  /** Each of GitHub's own Approve that no delivery has told of in time. It can be answered, and grants nothing. */
  async #undeliveredIn(posts: Listed[], told: Set<string>): Promise<Heard[]> {
    const untold: Comment[] = [];
    for (const { by, ...post } of posts.filter(({ approves, id }) => approves && !told.has(approvalKey(id)))) {
      await breathe();
      const comment = by && nativeApproval({ ...post, by }, null, parseReview(post.body));
      if (comment) untold.push(comment);
    }
    if (untold.length === 0) return [];
    const done = await this.#answeredAmong(untold.flatMap(({ key, id }) => [key, approvalKey(id)]));
    const unanswered = untold.filter(({ key, id }) => !done.has(key) && !done.has(approvalKey(id)));
    const now = this.ports.now();
    const overdue = unanswered.filter(({ at }) => at + DELIVERY_WAIT <= now);
    if (overdue.length < unanswered.length) this.#patientUntil = now + DELIVERY_WAIT;
    return overdue.map((comment) => ({ comment, intact: true, rewritten: false, receivedAt: null }));
  }

  async #answeredAmong(keys: string[]): Promise<Set<string>> {
    const answers = await this.ports.state.answersTo(this.job.number, [...new Set(keys)]);
    return new Set(answers.map(({ comment }) => comment));
  }

  /** Of a comment that is gone nobody can tell whether an app wrote it, and then only a no counts. */
  async #withWriter(comment: Comment): Promise<Comment> {
    const full = await this.#listing.byId.load(comment.id);
    return { ...comment, viaApp: full ? Boolean(full.app) : comment.commands.some(({ name }) => name !== "deny") };
  }

  /** A question for `fetching`. A press and GitHub's own Approve rest on no text. */
  intact(key: string): boolean {
    if (key.startsWith("button/") || isApprovalKey(key)) return true;
    return !this.#tampered.has(key) && this.#listing.standsUnedited(key);
  }

  /**
   * Whether the App had said this before the comment was written, and nobody has changed it: anyone with write access
   * can edit what the App wrote, and any bot can copy it.
   */
  async wasShown(text: string, before: Comment): Promise<boolean> {
    const markers = (await this.ports.state.loadReplies(this.job.number))
      .filter(({ reply }) => reply?.includes(text))
      .map(({ comment }) => replyMarker(comment));
    if (markers.length === 0) return false;
    for await (const posts of this.#listing.pages()) {
      const latest = posts.findLast(
        ({ by, id, body, edited }) =>
          by?.bot && id < before.id && (edited || markers.some((marker) => body.startsWith(marker))),
      );
      if (!latest) continue;
      const stands = !latest.edited && latest.body.includes(text);
      return stands && (await this.#listing.byId.load(latest.id))?.app?.id === this.ports.appId;
    }
    return false;
  }

  /** A comment that answers nobody. One is written for each key. With the thread's `nodeId` it can share a request. */
  announce(key: string, reply: string, nodeId = ""): void {
    this.#answers.push({ comment: key, nodeId, account: 0, reply, state: "due", createdAt: this.ports.now() });
  }

  /**
   * The answer is a reply, for null a reaction, and for false nothing. Replies to one account are capped, so that nobody
   * can spend the App's quota.
   */
  async answer({ key, nodeId, by }: Comment, text: string | null | false): Promise<void> {
    const [createdAt, reply] = [this.ports.now(), text || null];
    // A button has nothing to react to: the check that turns is its answer.
    const silent =
      reply === null ? text === false || nodeId === "" : (await this.#countReply(by.id)) > MAX_REPLIES_AN_HOUR;
    this.#answers.push({ comment: key, nodeId, account: by.id, reply, state: silent ? "done" : "due", createdAt });
    this.#waiting?.delete(key);
  }

  /** How many replies the account has had within the hour, with one more. */
  async #countReply(account: number): Promise<number> {
    const recent = { account, since: this.ports.now() - HOUR, most: MAX_REPLIES_AN_HOUR };
    const count = this.#replies.get(account) ?? (await this.ports.state.loadReplies(this.job.number, recent)).length;
    this.#replies.set(account, count + 1);
    return count + 1;
  }

  async writes(): Promise<Commit> {
    const { job } = this;
    const made = await this.#answeredAmong(this.#answers.flatMap(({ account, comment }) => (account ? [] : comment)));
    const answers = this.#answers.filter(({ comment }) => !made.has(comment));
    const writes = answers.map((answer): Write => ["answer", job.number, answer]);
    if (answers.length > 0) writes.push(commentsDue(job));
    if (this.#patientUntil !== null) writes.push(["later", job, this.#patientUntil]);
    return this.#waiting?.size === 0 ? [...writes, ...this.#listing.bookmark()] : writes;
  }
}

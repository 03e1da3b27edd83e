import { type Comment, withdrawal } from "../../core/thread/command.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { readComment } from "../../github/comments.ts";
import { replyMarker } from "../../markdown/markers.ts";
import { parseCommands } from "../../markdown/parse-commands.ts";
import type { Delivery } from "../../store/deliveries.ts";
import type { Gate } from "../gate.ts";
import type { Answer, Post } from "../ports.ts";

const MAX_REPLIES_AN_HOUR = 20;
const HOUR = 3_600_000;

export interface Heard {
  comment: Comment;
  /** It still stands as it was first written. */
  intact: boolean;
  /** Its first text is unknown, so it may only be answered, never obeyed. */
  rewritten: boolean;
  receivedAt: number | null;
}

/** One pass over a thread: the commands that have had no answer, and the answers to them. */
export class Conversation {
  readonly answers: Answer[] = [];
  readonly #gate: Gate;
  readonly #posts: Map<string, Post>;
  readonly #deliveries: Delivery<ThreadNotice>[];
  readonly #earlier: Answer[];

  constructor(gate: Gate, posts: Post[], deliveries: Delivery<ThreadNotice>[], earlier: Answer[]) {
    this.#gate = gate;
    this.#posts = new Map(posts.map((post) => [post.key, post]));
    this.#deliveries = deliveries;
    this.#earlier = earlier;
  }

  /** Oldest first. A delivery keeps the text of a comment that was deleted or edited before this pass. */
  async unanswered(): Promise<Heard[]> {
    const done = new Set(this.#earlier.map(({ comment }) => comment));
    const heard: Heard[] = [];
    for (const { notice, receivedAt, recovered } of this.#deliveries) {
      if (notice.kind !== "commented" || done.has(notice.comment.key)) continue;
      done.add(notice.comment.key);
      heard.push({
        comment: notice.comment.unsaid ? await this.#withWriter(notice.comment) : notice.comment,
        intact: notice.comment.implied ?? (await this.intact(notice.comment.key)),
        rewritten: false,
        receivedAt: recovered ? null : receivedAt,
      });
    }
    for (const post of this.#posts.values()) {
      const implied = post.by && post.withdraws && withdrawal(post.id, post.withdraws.how, post.by, post.withdraws.at);
      if (implied && !done.has(implied.key))
        heard.push({ comment: implied, intact: true, rewritten: false, receivedAt: null });
      // An edit is answered under its own key, because the delivery of the first text may still come.
      const key = post.edited ? `${post.key}/edited` : post.key;
      const commands = done.has(post.key) || done.has(key) ? [] : parseCommands(post.body);
      if (post.by === null || commands.length === 0 || (post.edited && post.by.bot)) continue;
      const full =
        post.key.startsWith("comment/") && !post.edited ? await readComment(this.#gate.github, post.id) : undefined;
      const { id, nodeId, by, at } = post;
      const intact = full !== null && (full?.body ?? post.body) === post.body && (await this.intact(post.key));
      const comment = { key, id, nodeId, by, at, commands, viaApp: Boolean(full?.app) };
      heard.push({ comment, intact, rewritten: post.edited, receivedAt: null });
    }
    // Reviews and comments have no common order within a second, and in doubt the no is the last word.
    const last = ({ implied }: Comment): number => Number(implied ?? false);
    return heard.sort(({ comment: a }, { comment: b }) => a.at - b.at || last(a) - last(b) || a.id - b.id);
  }

  /** Of a comment that is gone nobody can tell whether an app wrote it, and then only a no counts. */
  async #withWriter(comment: Comment): Promise<Comment> {
    const full = await readComment(this.#gate.github, comment.id);
    return { ...comment, viaApp: full ? Boolean(full.app) : comment.commands.some(({ name }) => name !== "deny") };
  }

  async intact(key: string): Promise<boolean> {
    if (this.#deliveries.some(({ notice }) => notice.kind === "tampered" && notice.comment === key)) return false;
    const [kind, id] = key.split("/");
    if (kind === "button") return true;
    // A listing can lag behind the delivery, so a comment that it lacks is asked for by id.
    const post = this.#posts.get(key) ?? (kind === "comment" ? await readComment(this.#gate.github, Number(id)) : null);
    return post?.edited === false;
  }

  /**
   * Whether the App had said this before the comment was written, and nobody has changed it: anyone with write access
   * can edit what the App wrote, and any bot can copy it.
   */
  async wasShown(text: string, before: Comment): Promise<boolean> {
    const markers = this.#earlier
      .filter(({ reply }) => reply?.includes(text))
      .map(({ comment }) => replyMarker(comment));
    const posts = [...this.#posts.values()].filter(({ by, id }) => by?.bot && id < before.id);
    const latest = posts.findLast(({ body }) => markers.some((marker) => body.startsWith(marker)));
    return (
      latest?.edited === false &&
      latest.body.includes(text) &&
      !posts.some(({ edited, id }) => edited && id > latest.id) &&
      (await readComment(this.#gate.github, latest.id))?.app?.id === this.#gate.appId
    );
  }

  /** A comment that answers nobody. One is written for each key. With the thread's `nodeId` it can share a request. */
  announce(key: string, reply: string, nodeId = ""): void {
    if (this.#earlier.some(({ comment }) => comment === key)) return;
    this.answers.push({ comment: key, nodeId, account: 0, reply, state: "due", createdAt: this.#gate.now() });
  }

  /** With no reply, the answer is a reaction. Replies to one account are capped, so that nobody can spend the App's quota. */
  answer({ key, nodeId, by }: Comment, reply: string | null): void {
    const createdAt = this.#gate.now();
    const recent = [...this.#earlier, ...this.answers].filter(
      (answer) => answer.account === by.id && answer.reply !== null && answer.createdAt > createdAt - HOUR,
    );
    // A button has nothing to react to: the check that turns is its answer.
    const silent = reply === null ? nodeId === "" : recent.length >= MAX_REPLIES_AN_HOUR;
    const state = silent ? "done" : "due";
    this.answers.push({ comment: key, nodeId, account: by.id, reply, state, createdAt });
  }
}

import type { ThreadJob } from "../../core/jobs.ts";
import { type Comment, withdrawal } from "../../core/thread/command.ts";
import type { Heard } from "../../core/thread/input.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { inOrderWritten } from "../../core/thread/order.ts";
import { replyMarker } from "../../markdown/markers.ts";
import { parseCommands } from "../../markdown/parse-commands.ts";
import { fetching, type Lookup, lookup } from "../lookups.ts";
import type { Answer, Commit, Delivery, GitHubPort, Ports, Post, Write } from "../ports.ts";
import { commentsDue } from "../publish/place.ts";
import { commandWithoutSecrets } from "../withhold-secrets.ts";

const MAX_REPLIES_AN_HOUR = 20;
const HOUR = 3_600_000;

/** The comments of one thread within a pass: those that have had no answer, and the answers to them. */
export class Conversation {
  readonly #answers: Answer[] = [];
  readonly #posts: Map<string, Post>;
  readonly #tampered: Set<string>;
  readonly #byId: Lookup<[id: number], Awaited<ReturnType<GitHubPort["readComment"]>>>;

  constructor(
    private readonly ports: Ports,
    posts: Post[],
    private readonly deliveries: Delivery<ThreadNotice>[],
    private readonly earlier: Answer[],
  ) {
    this.#posts = new Map(posts.map((post) => [post.key, post]));
    this.#tampered = new Set(deliveries.flatMap(({ notice }) => (notice.kind === "tampered" ? notice.comment : [])));
    this.#byId = lookup(ports.github.readComment);
  }

  /** Oldest first. A delivery keeps the text of a comment that was deleted or edited before this pass. */
  async unanswered(): Promise<Heard[]> {
    const done = new Set(this.earlier.map(({ comment }) => comment));
    const heard: Heard[] = [];
    for (const { notice, receivedAt, recovered } of this.deliveries) {
      if (notice.kind !== "commented" || done.has(notice.comment.key)) continue;
      done.add(notice.comment.key);
      const comment = notice.comment.unsaid ? await this.#withWriter(notice.comment) : notice.comment;
      const intact = comment.implied ?? (await fetching(() => this.intact(comment.key)));
      heard.push({ comment, intact, rewritten: false, receivedAt: recovered ? null : receivedAt });
    }
    for (const post of this.#posts.values()) {
      const implied = post.by && post.withdraws && withdrawal(post.id, post.withdraws.how, post.by, post.withdraws.at);
      if (implied && !done.has(implied.key))
        heard.push({ comment: implied, intact: true, rewritten: false, receivedAt: null });
      // An edit is answered under its own key, because the delivery of the first text may still come.
      const key = post.edited ? `${post.key}/edited` : post.key;
      const typed = done.has(post.key) || done.has(key) ? [] : parseCommands(post.body);
      if (post.by === null || typed.length === 0 || (post.edited && post.by.bot)) continue;
      const full = post.key.startsWith("comment/") && !post.edited ? await this.#byId.load(post.id) : undefined;
      const { id, nodeId, by, at } = post;
      const intact = full !== null && (full?.body ?? post.body) === post.body && this.intact(post.key);
      const comment = { key, id, nodeId, by, at, commands: typed, viaApp: Boolean(full?.app) };
      heard.push({ comment, intact, rewritten: post.edited, receivedAt: null });
    }
    // A comment that no delivery told of has not been through the intake, nor has one that an earlier release stored.
    for (const one of heard) {
      const commands = one.comment.commands.map((typed) => commandWithoutSecrets(typed, this.ports.seal));
      one.comment = { ...one.comment, commands: await Promise.all(commands) };
    }
    return inOrderWritten(heard);
  }

  /** Of a comment that is gone nobody can tell whether an app wrote it, and then only a no counts. */
  async #withWriter(comment: Comment): Promise<Comment> {
    const full = await this.#byId.load(comment.id);
    return { ...comment, viaApp: full ? Boolean(full.app) : comment.commands.some(({ name }) => name !== "deny") };
  }

  /** A question for `fetching`. */
  intact(key: string): boolean {
    if (this.#tampered.has(key)) return false;
    const [kind, id] = key.split("/");
    if (kind === "button") return true;
    // A listing can lag behind the delivery, so a comment that it lacks is asked for by id.
    return (this.#posts.get(key) ?? (kind === "comment" ? this.#byId(Number(id)) : null))?.edited === false;
  }

  /**
   * Whether the App had said this before the comment was written, and nobody has changed it: anyone with write access
   * can edit what the App wrote, and any bot can copy it.
   */
  async wasShown(text: string, before: Comment): Promise<boolean> {
    const markers = this.earlier
      .filter(({ reply }) => reply?.includes(text))
      .map(({ comment }) => replyMarker(comment));
    const posts = [...this.#posts.values()].filter(({ by, id }) => by?.bot && id < before.id);
    const latest = posts.findLast(({ body }) => markers.some((marker) => body.startsWith(marker)));
    return (
      latest?.edited === false &&
      latest.body.includes(text) &&
      !posts.some(({ edited, id }) => edited && id > latest.id) &&
      (await this.#byId.load(latest.id))?.app?.id === this.ports.appId
    );
  }

  /** A comment that answers nobody. One is written for each key. With the thread's `nodeId` it can share a request. */
  announce(key: string, reply: string, nodeId = ""): void {
    if (this.earlier.some(({ comment }) => comment === key)) return;
    this.#answers.push({ comment: key, nodeId, account: 0, reply, state: "due", createdAt: this.ports.now() });
  }

  /** With no reply, the answer is a reaction. Replies to one account are capped, so that nobody can spend the App's quota. */
  answer({ key, nodeId, by }: Comment, reply: string | null): void {
    const createdAt = this.ports.now();
    const recent = [...this.earlier, ...this.#answers].filter(
      (answer) => answer.account === by.id && answer.reply !== null && answer.createdAt > createdAt - HOUR,
    );
    // A button has nothing to react to: the check that turns is its answer.
    const silent = reply === null ? nodeId === "" : recent.length >= MAX_REPLIES_AN_HOUR;
    this.#answers.push({ comment: key, nodeId, account: by.id, reply, state: silent ? "done" : "due", createdAt });
  }

  writes(job: ThreadJob): Commit {
    const answers = this.#answers.map((answer): Write => ["answer", job.number, answer]);
    return answers.length > 0 ? [...answers, commentsDue(job)] : [];
  }
}

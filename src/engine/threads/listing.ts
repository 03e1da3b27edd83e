import type { ThreadJob } from "../../core/jobs.ts";
import { type Lookup, lookup } from "../lookups.ts";
import type { Commit, GitHubPort, Ports, Post, Posts } from "../ports.ts";

/** The bookmark stays this many comments behind, since GitHub may show a comment before one with a lower id. */
const OVERLAP = 20;

type PostState = Pick<Post, "by" | "edited">;

/**
 * A thread's comments and reviews, as one pass reads them. It has the newest page of each from the start. It reads the
 * comments back only as far as the bookmark, up to which every command has had its answer, and asks for any other by
 * itself. Only one older page is held at a time.
 */
export class Listing {
  /** By REST, which alone says whether an app wrote it. */
  readonly byId: Lookup<[id: number], Awaited<ReturnType<GitHubPort["readComment"]>>>;
  readonly #listed = new Map<string, PostState>();
  readonly #unlisted = lookup((key: string) => this.#readUnlisted(key));

  /** `names` is told the login of each writer. `nodeIds` are those of the comments that deliveries tell of. */
  constructor(
    private readonly ports: Ports,
    private readonly job: ThreadJob,
    private readonly newest: Posts,
    private readonly names: Map<number, string>,
    private readonly nodeIds: Map<string, string>,
  ) {
    this.byId = lookup(ports.github.readComment);
    this.#note(newest.posts);
  }

  /** Page by page from the newest, until one that has a comment with this id or a lower one. */
  async *pages(until = 0): AsyncGenerator<Post[]> {
    const { posts, older } = this.newest;
    const reaches = (page: Post[]): boolean => page.some(({ key, id }) => isComment(key) && id <= until);
    yield posts;
    for await (const page of this.#before("comment", reaches(posts) ? null : older)) {
      yield page;
      if (reaches(page)) return;
    }
  }

  /**
   * The pages that may hold a command with no answer, and any older comments among those that were `edited`. All reviews
   * are among them, since an old one can still be submitted or dismissed.
   */
  async *news(edited: Set<string>): AsyncGenerator<Omit<Post, "approves">[]> {
    const isLong = this.newest.older !== null;
    yield* this.pages(isLong ? await this.ports.state.loadBookmark(this.job.number) : 0);
    yield* this.#before("review", this.newest.olderReviews);
    for (const key of isLong ? edited : []) {
      const comment = isComment(key) && !this.#listed.has(key) && (await this.byId.load(idIn(key)));
      if (comment) yield [{ ...comment, edited: true }];
    }
  }

  /** For a pass that has answered all of the `news`. */
  bookmark(): Commit {
    const { posts, older } = this.newest;
    const [mark] = older === null ? [] : posts.filter(({ key }) => isComment(key)).slice(-OVERLAP);
    return mark ? [["bookmark", this.job.number, mark.id]] : [];
  }

  /** A question for `fetching`. A post is not listed if it is old, if it is another thread's, or if the listing lags. */
  standsUnedited(key: string): boolean {
    return (this.#listed.get(key) ?? this.#unlisted(key))?.edited === false;
  }

  async *#before(kind: "comment" | "review", from: string | null): AsyncGenerator<Post[]> {
    const parent = this.job.kind === "issue" ? "issue" : "pullRequest";
    for (let cursor = from; cursor !== null; ) {
      const { posts, older } = await this.ports.github.readOlderPosts(parent, this.job.number, kind, cursor);
      this.#note(posts);
      yield posts;
      cursor = older;
    }
  }

  async #readUnlisted(key: string): Promise<PostState | null> {
    const { github, state } = this.ports;
    const mayBeOld = isComment(key) ? this.newest.older : this.newest.olderReviews;
    const nodeId = mayBeOld && (this.nodeIds.get(key) ?? (await state.answersTo(this.job.number, [key]))[0]?.nodeId);
    const found = await (nodeId ? github.readPostState(nodeId) : isComment(key) ? this.byId.load(idIn(key)) : null);
    if (found?.by) this.names.set(found.by.id, found.by.login);
    return found;
  }

  #note(posts: Post[]): void {
    for (const { key, by, edited } of posts) {
      this.#listed.set(key, { by, edited });
      if (by) this.names.set(by.id, by.login);
    }
  }
}

export function isComment(key: string): boolean {
  return key.startsWith("comment/");
}

function idIn(key: string): number {
  return Number(key.split("/")[1]);
}

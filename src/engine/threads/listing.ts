import type { ThreadJob } from "../../core/jobs.ts";
import { type Lookup, lookup } from "../lookups.ts";
import type { Commit, GitHubPort, Ports, Post, Posts } from "../ports.ts";

/** The bookmark stays this many comments behind, since GitHub may show a comment before one with a lower id. */
const OVERLAP = 20;

type PostState = Pick<Post, "by" | "edited">;

/**
 * A thread's comments and reviews, as one pass reads them. It has the newest page from the start. Of a longer thread it
 * reads back only as far as the bookmark, up to which every command has had its answer, and asks for any other comment
 * by itself. Only one older page is held at a time.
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

  /** Page by page from the newest, until one that has this id or a lower one. */
  async *pages(until = 0): AsyncGenerator<Post[]> {
    const parent = this.job.kind === "issue" ? "issue" : "pullRequest";
    for (let { posts, older } = this.newest; ; ) {
      yield posts;
      if (older === null || posts.some((post) => isComment(post.key) && post.id <= until)) return;
      ({ posts, older } = await this.ports.github.readOlderPosts(parent, this.job.number, "comment", older));
      this.#note(posts);
    }
  }

  /** The pages that may hold a command with no answer, and any older comments among those that were `edited`. */
  async *news(edited: Set<string>): AsyncGenerator<Omit<Post, "approves">[]> {
    const isLong = this.newest.older !== null;
    yield* this.pages(isLong ? await this.ports.state.loadBookmark(this.job.number) : 0);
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

  /** A question for `fetching`. A comment is not listed if it is old, if it is another thread's, or if the listing lags. */
  standsUnedited(key: string): boolean {
    return (this.#listed.get(key) ?? (isComment(key) ? this.#unlisted(key) : null))?.edited === false;
  }

  async #readUnlisted(key: string): Promise<PostState | null> {
    const { github, state } = this.ports;
    const nodeId =
      this.newest.older && (this.nodeIds.get(key) ?? (await state.answersTo(this.job.number, [key]))[0]?.nodeId);
    const found = await (nodeId ? github.readCommentState(nodeId) : this.byId.load(idIn(key)));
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

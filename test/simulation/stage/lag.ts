import { pullsOf } from "../../../src/sandbox/model/threads.ts";
import type { Table } from "../../../src/sandbox/store/table.ts";
import type { MemoryGitHub } from "./memory-github.ts";

/** The reads that GitHub can serve as they were before an act, after it has sent that act's webhooks. */
export type Lagging = "comments" | "activity" | "heads";

/** Make one before the act, and call `acted` after it. */
export class Lag {
  readonly #table: Table<{ id: number }>;
  readonly #older: Set<number>;
  readonly #heads: Map<number, { ref: string; sha: string }>;
  #hidden = new Set<number>();

  constructor(
    private readonly github: MemoryGitHub,
    private readonly lagging: Lagging,
  ) {
    const { world, repo } = github;
    this.#table = world.store[lagging === "comments" ? "comments" : "activity"] as unknown as Table<{ id: number }>;
    this.#older = new Set(this.#table.all().map(({ id }) => id));
    const open = pullsOf(world, repo).filter(({ state }) => state === "open" && lagging === "heads");
    this.#heads = new Map(open.map(({ id, head }) => [id, head]));
  }

  acted(): void {
    const rows = this.lagging === "heads" ? [] : this.#table.all();
    this.#hidden = new Set(rows.map(({ id }) => id).filter((id) => !this.#older.has(id)));
  }

  /** A listing lacks the act's rows, though each can be read by its id. A pull request that stays open has its old head. */
  async during<T>(read: () => Promise<T>): Promise<T> {
    const table = this.#table;
    const { of } = table;
    const pulls = pullsOf(this.github.world, this.github.repo).map((pull) => ({ pull, head: pull.head }));
    table.of = (group) => of.call(table, group).filter(({ id }) => !this.#hidden.has(id));
    for (const { pull, head } of pulls) pull.head = (pull.state === "open" && this.#heads.get(pull.id)) || head;
    try {
      return await read();
    } finally {
      table.of = of;
      for (const { pull, head } of pulls) pull.head = head;
    }
  }
}

import type { Oid } from "../core/ids.ts";
import type { Linked } from "../core/provenance/attribute-commits.ts";
import { runGit } from "./run-git.ts";

/** How a clone's commits descend from each other, as git sees it: where a shallow clone is cut, a commit has no parents. */
export class Ancestry {
  constructor(protected readonly cwd: string) {}

  async mergeBases(one: Oid, other: Oid): Promise<Oid[]> {
    return (await runGit(this.cwd, ["merge-base", "--all", one, other], [1])).lines as Oid[];
  }

  async isAncestor(ancestor: Oid, descendant: Oid): Promise<boolean> {
    return (await runGit(this.cwd, ["merge-base", "--is-ancestor", ancestor, descendant], [1])).status === 0;
  }

  /** The newest so many of the commits that `tip` has and `base` lacks, oldest first. */
  ahead(tip: Oid, base: Oid, most: number): Promise<Oid[]> {
    return this.#list([`--max-count=${most}`, "--reverse", tip, `^${base}`]);
  }

  /** The commits without parents that `tip` has and `base` lacks. */
  starts(tip: Oid, base?: Oid): Promise<Oid[]> {
    return this.#list(["--max-parents=0", tip, ...(base ? [`^${base}`] : [])]);
  }

  async #list(args: string[]): Promise<Oid[]> {
    return (await runGit(this.cwd, ["rev-list", ...args, "--"])).lines as Oid[];
  }
}

/** Which of two commits lead to a third. With `BELOW`, a merge base does too. */
const [TIP, BASE, BELOW] = [1, 2, 4];

/**
 * The same answers for many questions about one stretch of history, which is listed once. Git is started again only for
 * an answer that depends on older commits.
 */
export class RecentAncestry extends Ancestry {
  /** Children come before their parents. */
  readonly #commits: Linked[];
  readonly #places: Map<Oid, number>;

  /** Of the commits that `tip` has and `since` lacks. */
  static async read(cwd: string, tip: Oid, since: Oid): Promise<RecentAncestry> {
    const { lines } = await runGit(cwd, ["rev-list", "--date-order", "--parents", tip, `^${since}`, "--"]);
    return new RecentAncestry(cwd, lines);
  }

  private constructor(cwd: string, lines: string[]) {
    super(cwd);
    this.#commits = lines.map((line) => {
      const [id, ...parents] = line.split(" ") as [Oid, ...Oid[]];
      return { id, parents };
    });
    this.#places = new Map(this.#commits.map(({ id }, place) => [id, place]));
  }

  override async mergeBases(one: Oid, other: Oid): Promise<Oid[]> {
    return this.#compare(one, other)?.mergeBases ?? super.mergeBases(one, other);
  }

  override async isAncestor(ancestor: Oid, descendant: Oid): Promise<boolean> {
    return this.#compare(ancestor, descendant)?.mergeBases.includes(ancestor) ?? super.isAncestor(ancestor, descendant);
  }

  override async ahead(tip: Oid, base: Oid, most: number): Promise<Oid[]> {
    const own = this.#compare(tip, base)?.ahead.slice(0, most);
    return own?.map(({ id }) => id).reverse() ?? super.ahead(tip, base, most);
  }

  override async starts(tip: Oid, base?: Oid): Promise<Oid[]> {
    const own = base && this.#compare(tip, base)?.ahead;
    return own?.flatMap(({ id, parents }) => (parents.length === 0 ? [id] : [])) ?? super.starts(tip, base);
  }

  /** Walks down from both until all that is left lies below a merge base. Null if that leads out of the stretch. */
  #compare(tip: Oid, base: Oid): { mergeBases: Oid[]; ahead: Linked[] } | null {
    const reached = new Map<Oid, number>();
    const open = new Set<Oid>();
    const reach = (id: Oid, from: number): void => {
      const all = (reached.get(id) ?? 0) | from;
      reached.set(id, all);
      if (all & BELOW) open.delete(id);
      else open.add(id);
    };
    reach(tip, TIP);
    reach(base, BASE);
    const mergeBases: Oid[] = [];
    const ahead: Linked[] = [];
    let place = Math.min(...[tip, base].map((id) => this.#places.get(id) ?? this.#commits.length));
    while (open.size > 0) {
      const commit = this.#commits[place++];
      if (!commit) return null;
      const from = reached.get(commit.id);
      if (!from) continue;
      open.delete(commit.id);
      if (from === TIP) ahead.push(commit);
      if (from === (TIP | BASE)) mergeBases.push(commit.id);
      for (const parent of commit.parents) reach(parent, from === (TIP | BASE) ? from | BELOW : from);
    }
    return { mergeBases, ahead };
  }
}

import type { CommitNode, CommitRange, HistorySource, Span, TreePair } from "../changes/object-source.ts";
import { TooLarge, UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { Lacking } from "./clone.ts";
import type { ObjectReader } from "./object-reader.ts";
import { runGit } from "./run-git.ts";

/** A clone's history, as a full clone would have it. Where a shallow one could mislead, this throws `Lacking`. */
export class CloneHistory implements HistorySource {
  readonly #cwd: string;
  readonly #reader: ObjectReader;
  readonly #mergeBases = new Map<string, [Oid, ...Oid[]]>();
  #shallow: boolean | undefined;

  constructor(cwd: string, reader: ObjectReader) {
    this.#cwd = cwd;
    this.#reader = reader;
  }

  async mergeBases(base: Oid, head: Oid): Promise<[Oid, ...Oid[]]> {
    const known = this.#mergeBases.get(base + head);
    if (known) return known;
    const [first, ...others] = (await runGit(this.#cwd, ["merge-base", "--all", base, head], [1])).lines as Oid[];
    const only = others.length === 0 ? first : undefined;
    // History that is cut off below a sole merge base cannot hold a better one. A cut anywhere else can.
    if (only !== base && only !== head)
      await this.#requireWhole(only ? [`${base}...${head}`] : [base, head], "the merge base");
    if (!first)
      throw new UserError("BASE and HEAD share no history, so they have no merge base. Rebase HEAD onto BASE.");
    this.#mergeBases.set(base + head, [first, ...others]);
    return [first, ...others];
  }

  async compare(base: Oid, head: Oid, limit: number): Promise<CommitRange> {
    const [mergeBase] = await this.mergeBases(base, head);
    const own = await this.#list([`--max-count=${limit + 1}`, "--reverse", head, `^${base}`]);
    await this.#requireWhole([head, `^${base}`], "commits of the branch");
    if (own.length > limit) throw new TooLarge(limit, "commits");
    const commits = await this.#reader.commits(own);
    // A commit of the base that a cut hides would pass for the branch's own. Such a cut lies above where the branch starts.
    const inside = new Set([mergeBase, ...own]);
    for (const start of new Set(commits.flatMap(({ parents }) => (parents.length > 0 ? parents : [null])))) {
      if (!start || !inside.has(start))
        await this.#requireWhole(start ? [base, `^${start}`] : [base], "commits of the branch");
    }
    const ends = (await this.#reader.commits([base, mergeBase, head])) as [CommitNode, CommitNode, CommitNode];
    return { base: ends[0], mergeBase: ends[1], head: ends[2], commits };
  }

  async ancestor(ancestor: Oid, descendant: Oid): Promise<CommitNode | null> {
    const { status } = await runGit(this.#cwd, ["merge-base", "--is-ancestor", ancestor, descendant], [1]);
    return status === 0 ? this.#reader.commit(ancestor) : null;
  }

  async steps(ids: Oid[]): Promise<Map<Oid, TreePair>> {
    const steps = new Map<Oid, TreePair>();
    for (const {
      id,
      tree,
      parents: [parent, second],
    } of await this.#reader.commits(ids)) {
      if (!second) steps.set(id, [parent ? (await this.#reader.commit(parent)).tree : null, tree]);
    }
    return steps;
  }

  // A clone is at hand, so nothing is worth reading ahead or remembering.
  readAhead = async (): Promise<void> => {};
  spansUpTo = async (): Promise<Span[]> => [];
  keepSpan = async (): Promise<void> => {};

  async #list(args: string[]): Promise<Oid[]> {
    return (await runGit(this.#cwd, ["rev-list", ...args, "--"])).lines as Oid[];
  }

  async #requireWhole(range: string[], what: string): Promise<void> {
    this.#shallow ??= (await runGit(this.#cwd, ["rev-parse", "--is-shallow-repository"])).lines[0] === "true";
    const roots = this.#shallow ? await this.#reader.commits(await this.#list(["--max-parents=0", ...range])) : [];
    if (roots.every(({ parents }) => parents.length === 0)) return;
    throw new Lacking(
      `This clone is shallow, and the history that it lacks could hold ${what}. Run \`git fetch --unshallow\`.`,
    );
  }
}

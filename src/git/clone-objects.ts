import type { CommitNode, CommitRange, HistorySource, Span, TreePair } from "../changes/object-source.ts";
import { MAX_FILE_BYTES, type ObjectSource, TextSource } from "../changes/object-source.ts";
import type { Entry } from "../core/action/pull-request-action.ts";
import { DIRECTORY, SUBMODULE } from "../core/action/tree.ts";
import { TooLarge, UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { Ancestry } from "./ancestry.ts";
import { Lacking, orLacking } from "./clone.ts";
import { ObjectReader } from "./object-reader.ts";
import { mergeFile, patchText, runGit } from "./run-git.ts";

/**
 * This folder runs git, and trusts nothing about the clone: see `spawnGit`. `withObjects` makes a clone an
 * `ObjectSource`, so the CLI works out diffs, landing and merges with the App's own code.
 */

export interface CloneObjects extends ObjectSource {
  history: CloneHistory;
  reader: ObjectReader;
  /** The same clone for another pull request, with a budget for texts of its own. */
  afresh(): CloneObjects;
}

/** Two commits have no merge base. */
export class Unrelated extends UserError {}

/** Reads the clone around `cwd`, which is never written to and never fetches. What it lacks throws `Lacking`. */
export async function withObjects<T>(
  cwd: string,
  work: (objects: CloneObjects) => Promise<T>,
  maxFileBytes = MAX_FILE_BYTES,
  ancestry = new Ancestry(cwd),
): Promise<T> {
  const reader = new ObjectReader(cwd);
  const history = new CloneHistory(cwd, reader, ancestry);
  const afresh = (): CloneObjects => ({
    trees: { load: (ids) => reader.trees([...new Set(ids)]) },
    texts: new CloneTexts(reader, maxFileBytes),
    history,
    reader,
    afresh,
  });
  try {
    return await work(afresh());
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    throw new UserError(
      `too-large: there are more than ${error.limit.toLocaleString("en-US")} ${error.of}. Split the pull request.`,
    );
  } finally {
    await reader.close();
  }
}

class CloneTexts extends TextSource {
  readonly merge = mergeFile;
  readonly patch = patchText;

  constructor(
    private readonly reader: ObjectReader,
    private readonly maxFileBytes: number,
  ) {
    super();
  }

  async read(oid: Oid): Promise<Buffer | null> {
    const text = this.held.get(oid) ?? (await this.reader.blob(oid, this.maxFileBytes));
    if (text) this.keep(text, oid);
    return text;
  }
}

/** A file's bytes in a commit, or why there are none. The path is ASCII. */
export async function readFileAt(
  { reader }: CloneObjects,
  commit: Oid,
  path: string,
  maxBytes: number,
): Promise<Buffer | "missing" | "not-a-file" | "too-large"> {
  let entry: Entry | undefined = { mode: DIRECTORY, oid: (await reader.commit(commit)).tree };
  for (const name of path.split("/"))
    entry = entry?.mode === DIRECTORY ? (await reader.tree(entry.oid)).get(name) : undefined;
  if (!entry) return "missing";
  if (entry.mode === DIRECTORY || entry.mode === SUBMODULE) return "not-a-file";
  const bytes = await orLacking(reader.blob(entry.oid, maxBytes));
  if (bytes !== "lacking") return bytes ?? "too-large";
  throw new Lacking(
    `This clone lacks the contents of ${path}, and this command never fetches. Run \`git show ${commit}:${path}\` once.`,
  );
}

/** A clone's history, as a full clone would have it. Where a shallow one could mislead, this throws `Lacking`. */
class CloneHistory implements HistorySource {
  readonly #mergeBases = new Map<string, [Oid, ...Oid[]]>();
  #shallow: Promise<boolean> | undefined;

  constructor(
    private readonly cwd: string,
    private readonly reader: ObjectReader,
    private readonly ancestry: Ancestry,
  ) {}

  async mergeBases(base: Oid, head: Oid): Promise<[Oid, ...Oid[]]> {
    const known = this.#mergeBases.get(base + head);
    if (known) return known;
    const [first, ...others] = await this.ancestry.mergeBases(base, head);
    const only = others.length === 0 ? first : undefined;
    // History that is cut off below a sole merge base cannot hold a better one. A cut anywhere else can.
    if (only !== base && only !== head) {
      await this.#requireWhole(base, only && head, "the merge base");
      await this.#requireWhole(head, only && base, "the merge base");
    }
    if (!first)
      throw new Unrelated("BASE and HEAD share no history, so they have no merge base. Rebase HEAD onto BASE.");
    this.#mergeBases.set(base + head, [first, ...others]);
    return [first, ...others];
  }

  async compare(base: Oid, head: Oid, limit: number): Promise<CommitRange> {
    const [mergeBase] = await this.mergeBases(base, head);
    const own = await this.ancestry.ahead(head, base, limit + 1);
    await this.#requireWhole(head, base, "commits of the branch");
    if (own.length > limit) throw new TooLarge(limit, "commits");
    const commits = await this.reader.commits(own);
    // A commit of the base that a cut hides would pass for the branch's own. Such a cut lies above where the branch starts.
    const inside = new Set([mergeBase, ...own]);
    for (const start of new Set(commits.flatMap(({ parents }) => (parents.length > 0 ? parents : [null])))) {
      if (!start || !inside.has(start)) await this.#requireWhole(base, start ?? undefined, "commits of the branch");
    }
    const ends = (await this.reader.commits([base, mergeBase, head])) as [CommitNode, CommitNode, CommitNode];
    return { base: ends[0], mergeBase: ends[1], head: ends[2], commits };
  }

  async ancestor(ancestor: Oid, descendant: Oid): Promise<CommitNode | null> {
    return (await this.ancestry.isAncestor(ancestor, descendant)) ? this.reader.commit(ancestor) : null;
  }

  async steps(ids: Oid[]): Promise<Map<Oid, TreePair>> {
    const steps = new Map<Oid, TreePair>();
    for (const { id, tree, parents } of await this.reader.commits(ids)) {
      const [parent, second] = parents;
      if (!second) steps.set(id, [parent ? (await this.reader.commit(parent)).tree : null, tree]);
    }
    return steps;
  }

  // A clone is at hand, so nothing is worth reading ahead or remembering.
  readAhead = async (): Promise<void> => {};
  spansUpTo = async (): Promise<Span[]> => [];
  keepSpan = async (): Promise<void> => {};

  /** Of the history that `tip` has and `base` lacks. */
  async #requireWhole(tip: Oid, base: Oid | undefined, what: string): Promise<void> {
    this.#shallow ??= runGit(this.cwd, ["rev-parse", "--is-shallow-repository"]).then(
      ({ lines }) => lines[0] === "true",
    );
    const roots = (await this.#shallow) ? await this.reader.commits(await this.ancestry.starts(tip, base)) : [];
    if (roots.every(({ parents }) => parents.length === 0)) return;
    throw new Lacking(
      `This clone is shallow, and the history that it lacks could hold ${what}. Run \`git fetch --unshallow\`.`,
    );
  }
}

import { MAX_FILE_BYTES, type ObjectSource, TextSource } from "../changes/object-source.ts";
import type { Entry } from "../core/action/pull-request-action.ts";
import { DIRECTORY, SUBMODULE } from "../core/action/tree.ts";
import { TooLarge, UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { orLacking } from "./clone.ts";
import { CloneHistory } from "./clone-history.ts";
import { mergeFile, patchText } from "./git-on-texts.ts";
import { ObjectReader } from "./object-reader.ts";

/**
 * This folder runs git, and trusts nothing about the clone: see `spawnGit`. `withObjects` makes a clone an
 * `ObjectSource`, so the CLI works out diffs, landing and merges with the App's own code.
 */

export interface CloneObjects extends ObjectSource {
  history: CloneHistory;
  reader: ObjectReader;
}

/** Reads the clone around `cwd`, which is never written to and never fetches. What it lacks throws `Lacking`. */
export async function withObjects<T>(
  cwd: string,
  work: (objects: CloneObjects) => Promise<T>,
  maxFileBytes = MAX_FILE_BYTES,
): Promise<T> {
  const reader = new ObjectReader(cwd);
  try {
    return await work({
      trees: { load: (ids) => reader.trees([...new Set(ids)]), prefetch: async () => {} },
      texts: new CloneTexts(reader, maxFileBytes),
      history: new CloneHistory(cwd, reader),
      reader,
    });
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
  readonly #reader: ObjectReader;
  readonly #maxFileBytes: number;

  constructor(reader: ObjectReader, maxFileBytes: number) {
    super();
    this.#reader = reader;
    this.#maxFileBytes = maxFileBytes;
  }

  async read(oid: Oid): Promise<Buffer | null> {
    const text = this.held.get(oid) ?? (await this.#reader.blob(oid, this.#maxFileBytes));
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
  throw new UserError(
    `This clone lacks the contents of ${path}, and this command never fetches. Run \`git show ${commit}:${path}\` once.`,
  );
}

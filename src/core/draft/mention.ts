import type { Job } from "../action/check-names.ts";

/** A name in an issue's text that may be a path, and what the words around it say. */
export interface Mention {
  name: string;
  /**
   * `point` only shows where something is. `extend` adds something to the path, which may be new. A file in `doubt`
   * follows a negation that forbids no change, so it is only shown.
   */
  intent: "point" | "edit" | "extend" | "create" | "delete" | "run" | "spare" | "doubt";
  /** A `word` has the shape of no path. It can be spared, and never gives scope. */
  shape: "file" | "folder" | "glob" | "path" | "word";
  /** It is a link's target or starts with `/` or `./`, so it is not looked for anywhere else. */
  rooted: boolean;
  /** It is in the title. */
  titled?: true;
  /** The text says that it is missing or needed. */
  lacking?: true;
  /** The name that is renamed or moved to this one. */
  from?: string;
}

/** What may be a file's name, anywhere in the text, with no words that ask for it. */
export interface Shown {
  name: string;
  /** It is `planned` as a new file, or looks like a `file`, or is a `word` such as `bin/run` that only may be one. */
  kind: "planned" | "file" | "word";
}

/** What a draft asks about the default branch. A folder's path is given back with a slash at its end. */
export interface DefaultBranch {
  /** Those of the paths that exist. */
  existing(paths: string[]): string[];
  /** For each name, the paths that `Endings` finds. Null if there are too many files to search. */
  endingIn(names: string[]): Map<string, string[]> | null;
  /** The jobs that run for a pull request. */
  jobs(): Job[];
}

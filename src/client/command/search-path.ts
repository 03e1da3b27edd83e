import { statSync } from "node:fs";
import { isAbsolute, relative, sep } from "node:path";
import type { CommandAction } from "../../core/action/client-action.ts";
import { digest } from "../../core/digest.ts";
import { groupBy } from "../../core/lists.ts";
import { findPrograms, isWithin, realPath, searchFolders } from "../../git/find-program.ts";
import { readStart, toBytePath } from "../work-tree/disk.ts";
import { type Named, namesIn } from "./named-paths.ts";

/** A folder that Yarn, Codex or a set-up step of GitHub Actions makes anew at each start. */
const TEMPORARY =
  /(?<=\/)(?:yarn--\d+-[\d.e-]+|xfs-[\da-f]{8}|codex-arg0\w{6}|(?<=_temp\/)[\da-f]{8}(?:-[\da-f]{4}){4}[\da-f]{8})(?=\/|$)/;

/** The same from one call to the next. */
export function steadyPath(path: string): string {
  return path.replace(TEMPORARY, "(temporary)");
}

/** `PATH`, as far as it decides which programs a command gets. */
export class SearchPath {
  readonly #folders: string[];
  /** The names in each folder that has any, by its real path. */
  readonly #names = new Map<string, Set<string>>();

  constructor(
    private readonly cwd: string,
    env: NodeJS.ProcessEnv,
    private readonly root: string,
  ) {
    this.#folders = searchFolders(env).map((folder) => (isAbsolute(folder) ? folder : `${cwd}/${folder}`));
    for (const folder of new Set(this.#folders.flatMap((folder) => realPath(folder) ?? []))) {
      const names = namesIn(folder);
      if (names.length > 0) this.#names.set(folder, new Set(names));
    }
  }

  /** What binds the programs that only a script names, where their folder's name does not say who put them there. */
  get exposed(): Named[] {
    const folders = [...this.#names.keys()];
    const found = (name: string, paths: string[], literal = false): Named => ({ name, paths, literal, exact: false });
    const inTree = folders.filter((folder) => isWithin(this.root, folder));
    const made = folders.filter((folder) => !inTree.includes(folder) && steadyPath(folder) !== folder);
    // An empty entry stands for the current folder, which holds much besides programs.
    const here = inTree.includes(this.cwd) ? namesIn(this.cwd).sort() : [];
    const programsHere = here.flatMap((name) => findPrograms(name, [this.cwd]));
    return [
      ...inTree.filter((folder) => folder !== this.cwd).map((folder) => found(this.show(folder), [folder], true)),
      found("the current folder's programs", programsHere),
      found("the temporary folders of PATH", made),
    ];
  }

  find(name: string): string | null {
    return /[/\\]/.test(name) ? null : (findPrograms(name, this.#folders)[0] ?? null);
  }

  /**
   * The real path of each word that is a program, since `sudo`, `timeout` or a shell may start it, and of the
   * interpreters that those and the scripts name.
   */
  programs(words: string[], scripts: string[]): Map<string, string> {
    const found = new Map<string, string>();
    const pending = new Set([...words, ...scripts.flatMap(interpreter)]);
    for (const word of pending) {
      const file = isAbsolute(word) ? word : word.includes("/") ? `${this.cwd}/${word}` : this.find(word);
      const real = file && realPath(file);
      if (!real || !statSync(real).isFile()) continue;
      found.set(word, real);
      for (const next of interpreter(real)) pending.add(next);
    }
    return found;
  }

  /** Installing a program of a new name leaves this as it is. Putting one in front of another does not. */
  describe(): NonNullable<CommandAction["path"]> {
    const everywhere = [...this.#names.values()].flatMap((names) => [...names]);
    const contested = [...groupBy(everywhere, String)].flatMap(([name, copies]) => (copies.length > 1 ? [name] : []));
    const folders = [...this.#names.keys()];
    const winner = (name: string): number =>
      folders.findIndex((folder) => this.#names.get(folder)?.has(name) && findPrograms(name, [folder]).length > 0);
    return {
      folders: folders.map((folder) => this.show(folder)),
      winners: digest(contested.sort().map((name) => [name, winner(name)])),
    };
  }

  /** Relative inside the work tree, so that it does not matter where the clone is. */
  show(real: string): string {
    return isWithin(this.root, real) ? `./${relative(this.cwd, real).replaceAll(sep, "/")}` : steadyPath(real);
  }
}

/** The words of a script's `#!` line. */
function interpreter(file: string): string[] {
  const line = /^#!(.*)/.exec(readStart(toBytePath(file)))?.[1] ?? "";
  return line.split(/\s+/).filter(Boolean);
}

/** Finds an agent's plain attempts to change the hook, its copy of the policy, or the settings that turn hooks off. */

import { foldPath } from "../action/paths.ts";
import type { Invocation } from "../call/invocations.ts";
import { fits } from "../call/match-command.ts";
import { INERT, programName, SHELLS, WRAPPERS } from "../call/programs.ts";
import { GAP } from "../call/shell.ts";

export interface Guarded {
  /** As in `Agent.guarded`. */
  endings: string[];
  /** Whole paths. To remove or move a folder that holds one is to change it. */
  paths: string[];
}

/** The absolute paths that a name may stand for, from one of these folders. */
export type Resolve = (name: string, folders: string[]) => string[];

const REMOVERS = /^(?:rm|rmdir|unlink|trash|mv|chmod|chown|chattr)$/;
const COPIERS = /^(?:cp|mv|ln|install|rsync)$/;
const READERS = /^(?:less|more|bat|nl|od|xxd|hexdump|strings|\w+sum|\[\[)$/;
/** They only read, unless they are given this. */
const WRITES_WITH = new Map([
  ...["sed", "gsed", "yq", "awk"].map((name) => [name, /^(?:-[a-zA-Z]*i|--in-?place)/] as const),
  ["sort", /^(?:-[a-zA-Z]*o|--output)/],
  ["find", /^-(?:delete|exec|ok|fprint)/],
  ["git", /^(?:rm|mv|checkout|restore|clean|stash|config)$/],
]);
const TURNS_OFF = new Map([
  ...["countersign", "main.js"].map((name) => [name, /\bhook install\b(?!.* (?:-h|--help)$)/] as const),
  ...["pkill", "killall"].map((name) => [name, /countersign(?:[- ]hook|$)/] as const),
  ["claude", /disableAllHooks| --(?:bare|setting-sources)\b/],
  ["codex", /\bdisable[ =]\w*hooks\b|hooks ?= ?false/],
  ["gemini", /\bhooks (?:disable|migrate)/],
]);

export function isGuarded({ endings, paths }: Guarded, path: string): boolean {
  const inside = `${foldPath(path)}/`;
  return (
    endings.some((ending) => inside.includes(`/${foldPath(ending)}/`)) ||
    paths.some((one) => inside.startsWith(`${foldPath(one)}/`))
  );
}

/** The first word of a command that would change something guarded. */
export function commandTampers(invocations: Invocation[], guarded: Guarded, resolve: Resolve): string | null {
  const folders: string[] = [];
  for (const { words: given, outputs = [] } of invocations) {
    const all = given.map(({ text }) => text);
    const start = WRAPPERS.has(programName(all[0] ?? "")) ? all.findIndex((text) => isKnown(programName(text))) : 0;
    const [first = "", ...args] = all.slice(Math.max(start, 0));
    const program = programName(first);
    if (program === "cd" || program === "pushd") folders.push(args.at(-1) ?? "~");
    const named = INERT.has(program) || program === "git" ? [] : [...new Set(all.map(programName))];
    if (named.some((name) => TURNS_OFF.get(name)?.test(all.join(" ")))) return all.join(" ");

    const { written, removed } = effectOf(program, args);
    const found =
      [...outputs, ...written].find((name) => resolve(name, folders).some((path) => touches(guarded, path, false))) ??
      removed.find((name) => resolve(name, folders).some((path) => touches(guarded, path, true)));
    if (found !== undefined) return found.replaceAll(GAP, "*");
  }
  return null;
}

function isKnown(program: string): boolean {
  return INERT.has(program) || WRITES_WITH.has(program) || READERS.test(program);
}

/** An unknown program may write whatever it names. */
function effectOf(program: string, args: string[]): { written: string[]; removed: string[] } {
  const operands = args.filter((text) => text !== "" && !text.startsWith("-"));
  if (COPIERS.test(program)) {
    const flag = program === "rsync" ? -1 : args.findIndex((text) => /^(?:-[a-zA-Z]*t|--target-directory)$/.test(text));
    const target = flag < 0 ? operands.slice(-1) : args.slice(flag + 1, flag + 2);
    const sources = operands.filter((text) => text !== target[0]);
    const landed = sources.map((source) => `${target}/${source.replace(/\/$/, "").split("/").at(-1)}`);
    // A folder of settings that is copied over another replaces what that holds.
    const replaced = landed.filter((path) => /\/\.\w+$/.test(path));
    return { written: [...target, ...landed], removed: [...replaced, ...(program === "mv" ? sources : [])] };
  }
  if (program === "uniq") return { written: operands.slice(1), removed: [] };
  if (REMOVERS.test(program)) {
    const isDeep = !program.startsWith("ch") || args.some((text) => /^[0-4]00$|^0+$|-\w*r/.test(text));
    return isDeep ? { written: [], removed: operands } : { written: operands, removed: [] };
  }
  if (program === "node" && /\.[cm]?js$/.test(args[0] ?? "")) return effectOf(program, args.slice(1));
  const writer = WRITES_WITH.get(program);
  const reads = writer ? !args.some((text) => writer.test(text)) : isKnown(program) || SHELLS.has(program);
  const writes = !reads || program === "tee" || program === "touch";
  // A script has many words, and few that look like a path.
  const paths = args
    .map((text) => text.replace(/^[\w-]+=/, ""))
    .filter((text) => /\/|\.(?:json|toml|env)$/i.test(text));
  return { written: writes ? paths : [], removed: [] };
}

/** A gap stands for part of one name, and never for the dot that starts it. */
function touches(guarded: Guarded, path: string, withFolders: boolean): boolean {
  if (isGuarded(guarded, path)) return true;
  if (!withFolders && !path.includes(GAP)) return false;
  const names = foldPath(path).replace(/\/$/, "").split("/");
  const couldBe = (name: string, real: string): boolean =>
    !(name.startsWith(GAP) && real.startsWith(".")) && fits(name.replaceAll(GAP, "*"), real);
  return guarded.paths.some((one) => {
    const real = foldPath(one).split("/");
    const isLongEnough = withFolders || names.length >= real.length;
    return isLongEnough && real.every((name, at) => at >= names.length || couldBe(names[at] as string, name));
  });
}

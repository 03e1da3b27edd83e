import type { Oid } from "../ids.ts";
import { groupBy } from "../lists.ts";
import { distinct } from "../policy/fields.ts";
import type { Policy } from "../policy/policy.ts";
import { classify } from "../verdict/risk.ts";
import { likeliest, offered, wordsOf } from "./likeliest.ts";
import type { DefaultBranch, Shown } from "./mention.ts";
import { spellingsOf } from "./spellings.ts";

const MAX_ENDING = 8;
/** A log can show any number of files, and the rest are passed over. */
const MAX_FOUND = 100;
/** An import or a route leaves these out. */
const EXTENSIONS = ["ts", "tsx", "js", "jsx", "py", "rb", "php", "go", "rs", "java"];
/** A file in one of these is another project's, unless its folder fits too or the package has this project's name. */
const INSTALLED = /(^|\/)(node_modules|(site|dist)-packages|vendor|gems|\.cargo|pkg\/mod)\//;
/** A shorter name is part of too many others. */
const MIN_PACKAGE = 4;

/** What tells one file from another of its name. */
export interface Hints {
  /** The repository's name. */
  project: string;
  /** Those of the text, by `wordsOf`. */
  words: string[];
}

export interface Found {
  path: string;
  critical: boolean;
}

/** The files that each name may stand for. A planned one is new, in a folder that exists. */
export function resolveShown(
  shown: Shown[],
  hints: Hints,
  branch: DefaultBranch,
  policy: Policy,
): Map<string, Found[]> {
  const planned = shown.flatMap(({ name, kind }) => (kind === "planned" ? [name] : []));
  const written = shown.filter(({ kind }) => kind !== "planned");
  const files = [
    ...found(written, hints, branch).slice(0, MAX_FOUND),
    ...newAmong(planned, branch).map((path) => [path, path] as const),
  ];
  const after = { mode: "100644", oid: "" as Oid };
  const changes = distinct(files.map(([, path]) => path)).map((path) => ({ path, before: null, after }));
  const classes = new Map(classify(changes, policy).map((one) => [one.path.text, one.class]));
  const foundAt = ([, path]: readonly [string, string]): Found => ({
    path,
    critical: classes.get(path) === "critical",
  });
  return new Map([...groupBy(files, ([name]) => name)].map(([name, group]) => [name, group.map(foundAt)]));
}

/** Those of the names that some file has, whatever they look like. */
export function filesAmong(names: string[], branch: DefaultBranch): string[] {
  if (names.length === 0) return [];
  const atTheTop = new Set(branch.existing(names));
  const lost = names.filter((name) => !atTheTop.has(name));
  const fitting = lost.length > 0 ? branch.endingIn(lost) : null;
  return names.filter((name) => atTheTop.has(name) || fitting?.get(name)?.some((path) => !path.endsWith("/")));
}

function newAmong(paths: string[], branch: DefaultBranch): string[] {
  if (paths.length === 0) return [];
  const topOf = (path: string): string => path.split("/", 1)[0] as string;
  const existing = new Set(branch.existing(distinct([...paths, ...paths.map(topOf)])));
  return paths.filter((path) => existing.has(`${topOf(path)}/`) && !existing.has(path));
}

function otherYaml(name: string): string {
  return name.replace(/\.y(a?)ml$/, (_, long) => (long ? ".yml" : ".yaml"));
}

/** Whether the last package on an installed file's path is named much like the project. */
function isOwnPackage(path: string, project: string): boolean {
  const inside = path.split(INSTALLED).at(-1) as string;
  // A scope, or a Go module's site and owner, come before its name.
  const [, installed = ""] = /^(?:@[^/]+\/|[\w-]+\.[a-z]+\/[^/]+\/)?([^/@]+)/.exec(inside) ?? [];
  const [one = "", other = ""] = [installed, project]
    .map((name) => wordsOf(name).join(""))
    .sort((a, b) => a.length - b.length);
  return one.length >= MIN_PACKAGE && (other.startsWith(one) || other.endsWith(one));
}

/** A path on somebody's machine is known by its longest ending that is a whole path, or else that fits one file. */
function found(shown: Shown[], { project, words }: Hints, branch: DefaultBranch): (readonly [string, string])[] {
  if (shown.length === 0) return [];
  const names = shown.map(({ name, kind }) => {
    const parts = name.split("/").slice(-MAX_ENDING);
    const needsFolder = parts.length > 1 && (kind === "word" || (INSTALLED.test(name) && !isOwnPackage(name, project)));
    const endings = parts.slice(0, needsFolder ? -1 : undefined).map((_, at) => parts.slice(at).join("/"));
    const completed = kind === "word" && needsFolder ? EXTENSIONS.map((extension) => `${name}.${extension}`) : [];
    return { name, kind, endings: distinct([...spellingsOf(name), ...endings, ...completed, otherYaml(name)]) };
  });
  const whole = new Set(branch.existing(distinct(names.flatMap(({ endings }) => endings))));
  const lost = names.filter(({ name, kind }) => kind === "file" && !whole.has(name));
  const fitting = lost.length > 0 ? branch.endingIn(distinct(lost.flatMap(({ endings }) => endings))) : null;
  const said = new Set([...words, ...wordsOf(project)]);
  return names.flatMap(({ name, endings }) => {
    const fits = endings.map((one) => (whole.has(one) ? [one] : fitting?.get(one))).find(Boolean) ?? [];
    const files = fits.filter((path) => !path.endsWith("/"));
    const asWritten = spellingsOf(name).some((one) => fitting?.has(one));
    const paths = asWritten ? offered(files, said) : likeliest(files);
    return asWritten || paths.length === 1 ? paths.map((path) => [name, path] as const) : [];
  });
}

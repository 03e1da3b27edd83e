import type { Oid } from "../ids.ts";
import { groupBy } from "../lists.ts";
import { distinct } from "../policy/fields.ts";
import type { Policy } from "../policy/policy.ts";
import { classify } from "../verdict/risk.ts";
import { type DefaultBranch, MAX_MATCHES, type Shown } from "./mention.ts";
import { spellingsOf } from "./spellings.ts";

const MAX_ENDING = 8;
/** A name that, as it is written, fits up to so many files stands for them all. */
const MAX_OFFERED = 3;
/** An import or a route leaves these out. */
const EXTENSIONS = ["ts", "tsx", "js", "jsx", "py", "rb", "php", "go", "rs", "java"];
/** A file in one of these is another project's, unless its folder fits too. */
const INSTALLED = /(^|\/)(node_modules|(site|dist)-packages|vendor|gems|\.cargo|pkg\/mod)\//;
/** A bare name is seldom meant for a file in one of these, if it fits another. */
const SIDELINE =
  /(^|\/)(\.[^/]+|_*tests?_*|testdata|specs?|fixtures?|examples?|samples?|demos?|vendor|third_party|node_modules)\//i;

export interface Found {
  path: string;
  critical: boolean;
}

/** The files that each name may stand for. A planned one is new, in a folder that exists. */
export function resolveShown(shown: Shown[], branch: DefaultBranch, policy: Policy): Map<string, Found[]> {
  const planned = shown.flatMap(({ name, kind }) => (kind === "planned" ? [name] : []));
  const written = shown.filter(({ kind }) => kind !== "planned");
  const files = [...found(written, branch), ...newAmong(planned, branch).map((path) => [path, path] as const)];
  const after = { mode: "100644", oid: "" as Oid };
  const changes = distinct(files.map(([, path]) => path)).map((path) => ({ path, before: null, after }));
  const classes = new Map(classify(changes, policy).map((one) => [one.path.text, one.class]));
  const foundAt = ([, path]: readonly [string, string]): Found => ({
    path,
    critical: classes.get(path) === "critical",
  });
  return new Map([...groupBy(files, ([name]) => name)].map(([name, group]) => [name, group.map(foundAt)]));
}

/** Of a name's matches, the only one beside the `known` files, or else those that are no test or example. */
export function likeliest(matches: string[], known: string[] = []): string[] {
  if (matches.length >= MAX_MATCHES) return matches;
  const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1);
  const main = matches.filter((path) => !SIDELINE.test(path));
  const near = main.filter((path) => known.some((other) => folderOf(other) === folderOf(path)));
  return near.length === 1 ? near : main.length > 0 ? main : matches;
}

function newAmong(paths: string[], branch: DefaultBranch): string[] {
  if (paths.length === 0) return [];
  const topOf = (path: string): string => path.split("/", 1)[0] as string;
  const existing = new Set(branch.existing(distinct([...paths, ...paths.map(topOf)])));
  return paths.filter((path) => existing.has(`${topOf(path)}/`) && !existing.has(path));
}

/** A path on somebody's machine is known by its longest ending that is a whole path, or else that fits one file. */
function found(shown: Shown[], branch: DefaultBranch): (readonly [string, string])[] {
  if (shown.length === 0) return [];
  const names = shown.map(({ name, kind }) => {
    const parts = name.split("/").slice(-MAX_ENDING);
    const needsFolder = parts.length > 1 && (kind === "word" || INSTALLED.test(name));
    const endings = parts.slice(0, needsFolder ? -1 : undefined).map((_, at) => parts.slice(at).join("/"));
    const completed = kind === "word" && needsFolder ? EXTENSIONS.map((extension) => `${name}.${extension}`) : [];
    return { name, kind, endings: distinct([...spellingsOf(name), ...endings, ...completed]) };
  });
  const whole = new Set(branch.existing(distinct(names.flatMap(({ endings }) => endings))));
  const lost = names.filter(({ name, kind }) => kind === "file" && !whole.has(name));
  const fitting = lost.length > 0 ? branch.endingIn(distinct(lost.flatMap(({ endings }) => endings))) : null;
  return names.flatMap(({ name, endings }) => {
    const fits = endings.map((one) => (whole.has(one) ? [one] : fitting?.get(one))).find(Boolean);
    const paths = likeliest(fits ?? []).filter((path) => !path.endsWith("/"));
    return paths.length > (fitting?.has(name) ? MAX_OFFERED : 1) ? [] : paths.map((path) => [name, path] as const);
  });
}

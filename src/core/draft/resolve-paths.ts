import { WORKFLOWS } from "../action/workflow.ts";
import { groupBy } from "../lists.ts";
import type { Criterion } from "../policy/contract.ts";
import { distinct } from "../policy/fields.ts";
import { matchPaths } from "../policy/glob.ts";
import { toPath } from "../verdict/risk.ts";
import { likeliest } from "./likeliest.ts";
import type { DefaultBranch, Mention } from "./mention.ts";
import type { Found } from "./resolve-shown.ts";
import { spellingsOf, trimmed } from "./spellings.ts";

/** `id` is that of the criterion that it goes into. */
export type Named = Mention & { id: string };

/** A name that gives no scope. It has no `candidates` if nothing fits, and null if they could not be looked for. */
export interface Unresolved {
  name: string;
  candidates: string[] | null;
}

export interface Scope {
  criteria: Criterion[];
  unresolved: Unresolved[];
  /** The patterns that one sentence asks for and another spares. They are in the criteria. */
  contested: string[];
}

interface Grant extends Named {
  pattern: string;
  /** It stands for more than one file. */
  broad: boolean;
}

/** Issue templates link these, and do not mean them to be changed. */
const BOILERPLATE = /(^|\/)(contributing|code[-_]of[-_]conduct|security|support)\.(md|rst)$/i;

/** Any other new file that is named without a folder could be meant for any. */
const AT_THE_TOP = /^\.|^[^.]+$|\.(md|rst|txt|toml|cfg|ini|config\.\w+)$|^package\.json$/;
/** Any other file that is "missing" may as well be one that a build or a user should have made. */
const CUSTOMARY =
  /^((readme|changelog|contributing|security|code_of_conduct|licen[sc]e)(\.(md|rst|txt))?|manifest\.in|pyproject\.toml|requirements\.txt|go\.mod|(docker|make)file|\.((git|docker|npm)ignore|gitattributes|editorconfig))$/i;

const parentOf = (path: string): string => path.slice(0, Math.max(trimmed(path).lastIndexOf("/"), 0));
const typeOf = (path: string): string => path.slice(path.lastIndexOf(".")).replace(/sx$/, "s");
/** The folder that a glob starts in. */
const stemOf = (glob: string): string => parentOf(`${glob.split(/[*?{[]/, 1)[0]}x`);
const isSpelt = (path: string, name: string): boolean => trimmed(path).endsWith(trimmed(name));
/** A name that was found is no pattern, as in `pages/[id].tsx`. */
const literal = (path: string): string => path.replace(/[*?[\]{}\\]|^!/g, "\\$&");

/** The criteria that these names give in the repository. The files that are only `shown` get one of their own. */
export function resolvePaths(names: Named[], branch: DefaultBranch, shown: Map<string, Found[]>): Scope {
  const asked = distinct(names.flatMap(questionsOf)).filter(Boolean);
  const existing = new Map(branch.existing(asked).map((path) => [trimmed(path), path]));
  const exact = ({ name }: Mention): string | undefined =>
    spellingsOf(name)
      .map((one) => existing.get(one))
      .find(Boolean);
  const wanted = names.filter(({ intent, shape }) => intent !== "spare" && intent !== "run" && shape !== "word");
  const inFull = distinct(wanted.flatMap((one) => exact(one) ?? []));
  const lost = wanted.filter((one) => !exact(one) && !one.rooted && one.shape !== "glob");
  const words = wanted.length > 0 ? names.filter(({ shape }) => shape === "word") : [];
  const sought = distinct([...lost, ...words].map(({ name }) => trimmed(name)));
  const found = sought.length > 0 ? branch.endingIn(sought) : null;

  /** The whole path that a longer one ends with, as in `/home/me/shop/src/a.ts`. */
  const ending = ({ name }: Mention): string | undefined => {
    return shown.get(name)?.find(({ path }) => name.endsWith(`/${path}`))?.path;
  };
  const candidatesFor = (one: Mention): string[] | null => {
    const path = exact(one) ?? ending(one);
    if (path || one.rooted || one.shape === "glob") return path ? [path] : [];
    // The text may have given the whole path before.
    const earlier = inFull.filter((other) => trimmed(other).endsWith(`/${trimmed(one.name)}`));
    const all = earlier.length > 0 ? earlier : found && (found.get(trimmed(one.name)) ?? []);
    const fits = (other: string): boolean =>
      (one.shape !== "folder" || other.endsWith("/")) && (one.intent !== "create" || isSpelt(other, one.name));
    const fitting = all?.filter(fits) ?? null;
    return fitting && one.shape === "file" && one.intent !== "delete" ? likeliest(fitting, inFull) : fitting;
  };
  const files = wanted.filter(({ shape, intent }) => shape === "file" && intent !== "create").map(candidatesFor);
  const located = files.flatMap((paths) => (paths?.length === 1 ? paths : []));
  /** What is split off goes beside the text's other files of its type, if those are all in one folder. */
  const beside = (name: string): string | null => {
    const alike = located.filter((path) => typeOf(path) === typeOf(name));
    const [folder, other] = distinct(alike.map((path) => path.slice(0, path.lastIndexOf("/") + 1)));
    return folder === undefined || other !== undefined || /test|spec/i.test(name) ? null : folder + name;
  };
  const newPath = (one: Named): string | null => {
    const { name, intent, shape, rooted, from } = one;
    if (shape === "folder") return intent === "create" && !rooted && name.includes("/") ? name : null;
    if (one.lacking && intent !== "delete" && CUSTOMARY.test(name)) return name;
    if (shape !== "file" || (intent !== "create" && intent !== "extend")) return null;
    if (parentOf(name) !== "") return (intent === "create" && !rooted) || existing.has(parentOf(name)) ? name : null;
    const [source, other] = (from && !rooted && candidatesFor({ ...one, name: from })) || [];
    if (source && !other) return parentOf(source) ? `${parentOf(source)}/${name}` : name;
    return rooted || AT_THE_TOP.test(name) || CUSTOMARY.test(name) ? name : beside(name);
  };

  const grants: Grant[] = [];
  const unresolved = new Map<string, Unresolved>();
  for (const one of wanted) {
    const { name, intent, shape } = one;
    const candidates = candidatesFor(one);
    if (shape === "glob" && !exact(one)) {
      if (stemOf(name) !== "" && !existing.has(stemOf(name))) unresolved.set(name, { name, candidates });
      else if (intent !== "point") grants.push({ ...one, pattern: name, broad: true });
      continue;
    }
    // A new file is not the one of that name in another folder.
    const creates = intent === "create" && !exact(one);
    const isNew = candidates?.length === 0 || (creates && (one.from || name.includes("/") || CUSTOMARY.test(name)));
    const path = isNew ? newPath(one) : candidates?.length === 1 && !creates ? candidates[0] : null;
    if (!path) {
      if (shape !== "path" || intent !== "point") unresolved.set(name, { name, candidates });
      continue;
    }
    const broad = path.endsWith("/") || shape === "folder";
    if (broad && one.from && /[^/]\.\w+$/.test(one.from)) {
      // A file that moves into a folder needs only its place there.
      grants.push({ ...one, pattern: literal(`${trimmed(path)}/${one.from.split("/").at(-1)}`), broad: false });
      continue;
    }
    if (intent === "point" && !isNew && (broad || (!one.titled && BOILERPLATE.test(path)))) continue;
    grants.push({
      ...one,
      intent: isNew ? "create" : intent,
      pattern: literal(name.endsWith("/") ? path : trimmed(path)),
      broad,
    });
  }

  const granted = new Set(grants.map(({ pattern }) => pattern));
  for (const [name, fits] of shown) {
    const patterns = fits
      .filter(({ path, critical }) => !critical && !BOILERPLATE.test(path))
      .map(({ path }) => literal(path));
    if (patterns.length > 0 && patterns.length >= (unresolved.get(name)?.candidates?.length ?? Infinity))
      unresolved.delete(name);
    if (patterns.some((pattern) => granted.has(pattern))) continue;
    for (const pattern of patterns)
      grants.push({ id: "mentioned", name, intent: "point", shape: "file", rooted: true, pattern, broad: false });
  }

  const dispatches = names.flatMap((one) => {
    if (one.intent !== "run") return [];
    const workflow = workflowOf(one.name);
    if (workflow && existing.has(WORKFLOWS + workflow)) return [{ id: one.id, workflow: literal(workflow) }];
    if (workflow) unresolved.set(one.name, { name: one.name, candidates: [] });
    return [];
  });
  const isThere = (name: string): boolean => !found || (found.get(name) ?? []).some((path) => isSpelt(path, name));
  const spared = names
    .filter(({ intent, shape, name }) => intent === "spare" && (shape !== "word" || isThere(name)))
    .flatMap((one) => {
      const path = exact(one) ? literal(trimmed(exact(one) as string)) : one.name;
      const placed =
        one.rooted || path.startsWith("**") || (one.name.includes("/") && existing.has(questionsOf(one)[0] ?? ""));
      // What restricts matches loosely: a name that could be anywhere is spared everywhere.
      const pattern = placed ? path : `**/${path}`;
      return one.shape === "path" && !exact(one) ? [pattern, `${pattern}.*`] : [pattern];
    });
  const criteria = [...groupBy(dispatches, ({ id }) => id)].map(([id, group]): Criterion => {
    return { id, paths: [], workflows: distinct(group.map(({ workflow }) => workflow)), changes: ["add", "modify"] };
  });
  const scope = scopeOf(grants, distinct(spared));
  return { ...scope, criteria: [...criteria, ...scope.criteria], unresolved: [...unresolved.values()] };
}

function workflowOf(name: string): string | undefined {
  return /^(?:\.github\/workflows\/)?([^/]+\.ya?ml)$/.exec(name)?.[1];
}

/** The paths whose existence settles what a name is. The first is the one that places it. */
function questionsOf({ name, intent, shape }: Mention): string[] {
  if (intent === "run") return workflowOf(name) ? [WORKFLOWS + workflowOf(name)] : [];
  if (shape === "glob") return [stemOf(name), trimmed(name)];
  return intent === "extend" ? [...spellingsOf(name), parentOf(name)] : spellingsOf(name);
}

/**
 * What is spared is taken out of every folder and glob that may hold it, and out of what the text only points at. It
 * does not cancel a path that the text asks for by name, except that such a path cannot then be deleted.
 */
function scopeOf(grants: Grant[], spared: string[]): Omit<Scope, "unresolved"> {
  const isSpared = matchPaths(spared, "restricts");
  const isWithin = (inner: string, outer: string): boolean => {
    const folder = `/${trimmed(outer).replace(/^\*\*\/|\/\*\*$/g, "")}/`.toLowerCase();
    const at = `/${trimmed(inner)}/`.toLowerCase().indexOf(folder);
    return outer.startsWith("**/") ? at >= 0 : at === 0;
  };
  const terms = grants.flatMap(({ id, pattern, intent, broad, shape }) => {
    const contested = isSpared(toPath(pattern.replace(/\\(.)/g, "$1")));
    if (contested && intent === "point") return [];
    const mayHold = (other: string): boolean => shape === "glob" || /[*?{[]/.test(other) || isWithin(other, pattern);
    const except = broad ? spared.filter((other) => !isWithin(pattern, other) && mayHold(other)) : [];
    return [{ id, pattern, except, contested, deletes: intent === "delete" && !contested, points: intent === "point" }];
  });
  const askedFor = new Set(terms.filter(({ points }) => !points).map(({ pattern }) => pattern));
  const needed = terms.filter(({ points, pattern }) => !points || !askedFor.has(pattern));
  const criteria = [
    ...groupBy(needed, ({ id, except, deletes }) => JSON.stringify([id, except, deletes])).values(),
  ].map((group): Criterion => {
    const { id, except, deletes } = group[0] as (typeof terms)[number];
    return {
      id,
      paths: [...distinct(group.map(({ pattern }) => pattern)), ...except.map((path) => `!${path}`)],
      workflows: [],
      changes: deletes ? ["add", "modify", "delete"] : ["add", "modify"],
    };
  });
  return { criteria, contested: distinct(terms.filter((one) => one.contested).map(({ pattern }) => pattern)) };
}

import { createHash } from "node:crypto";
import { type Bounds, known } from "./bounds.ts";
import { ancestry, type Facts, type Files, type PullFacts } from "./facts.ts";
import { isCritical } from "./policies.ts";

/** A file's text, or null where there is none. */
export type Text = string | null;

/** What happens at each path that changes. */
export type Changes = Map<string, { before: Text; after: Text }>;

export interface ProposedChange {
  /** Null where there are several merge bases. */
  digest: string | null;
  base: string;
  mergeBase: string;
  changes: Changes;
  /** The commits that the base lacks. */
  commits: string[];
}

export function textAt(files: Files, path: string): Text {
  return files.get(path) ?? null;
}

export function diff(from: Files, to: Files): Changes {
  const paths = [...new Set([...from.keys(), ...to.keys()])].filter((path) => from.get(path) !== to.get(path));
  return new Map(paths.sort().map((path) => [path, { before: textAt(from, path), after: textAt(to, path) }]));
}

/** Undefined on a conflict. No edit in a history adds a line or touches a neighbour of another edit's. */
export function mergeText(base: Text, ours: Text, theirs: Text): Text | undefined {
  if (base === ours || ours === theirs) return theirs;
  if (base === theirs) return ours;
  if (base === null || ours === null || theirs === null) return undefined;
  const [left, right] = [ours.split("\n"), theirs.split("\n")];
  const lines = base.split("\n").map((line, at) => {
    if (left[at] === line || left[at] === right[at]) return right[at];
    return right[at] === line ? left[at] : undefined;
  });
  return lines.includes(undefined) ? undefined : lines.join("\n");
}

/** The files after each of these in turn, or null on a conflict. */
export function applyInTurn(onto: Files, turns: Changes[]): Files | null {
  const files = new Map(onto);
  for (const [path, { before, after }] of turns.flatMap((changes) => [...changes])) {
    const text = mergeText(before, textAt(files, path), after);
    if (text === undefined) return null;
    if (text === null) files.delete(path);
    else files.set(path, text);
  }
  return files;
}

/** What merging `head` into the branch `base` would bring, and its digest as docs/digest.md defines it. */
export function proposedChange(facts: Facts, base: string, head: string): ProposedChange {
  const landed = ancestry(facts, facts.tips[base] as string);
  const commits = [...ancestry(facts, head)];
  const common = commits.filter((id) => landed.has(id));
  const older = ancestry(facts, ...common.flatMap((id) => facts.commit(id).parents));
  const [mergeBase = "", ...twins] = common.filter((id) => !older.has(id));
  const changes = diff(facts.commit(mergeBase).files, facts.commit(head).files);
  const digest = twins.length > 0 ? null : digestOf(base, changes);
  return { digest, base, mergeBase, changes, commits: commits.filter((id) => !landed.has(id)) };
}

function digestOf(base: string, changes: Changes): string {
  const entry = (text: Text): object | null =>
    text === null
      ? null
      : { mode: "100644", oid: createHash("sha1").update(`blob ${text.length}\0${text}`).digest("hex") };
  // With these keys in this order, and only ASCII, JSON.stringify gives the RFC 8785 form.
  const listed = [...changes].map(([path, { before, after }]) => ({
    after: entry(after),
    before: entry(before),
    path,
  }));
  const action = JSON.stringify({ base: `refs/heads/${base}`, changes: listed, kind: "pull_request", v: 1 });
  return createHash("sha256").update(action).digest("hex");
}

export function hasCritical({ changes }: ProposedChange): boolean {
  return [...changes.keys()].some(isCritical);
}

/** Whether `after` is nothing but git's clean merge of `before` onto another merge base. */
export function isCleanMerge(before: ProposedChange, after: ProposedChange, facts: Facts): boolean {
  const onto = facts.commit(after.mergeBase).files;
  const merged = applyInTurn(onto, [before.changes]);
  return merged !== null && JSON.stringify([...diff(onto, merged)]) === JSON.stringify([...after.changes]);
}

/** Whether a push only puts the same change on a newer base. Update branch surely does. */
export function isUpdate(
  before: ProposedChange,
  after: ProposedChange,
  pull: PullFacts,
  head: string,
  facts: Facts,
): Bounds {
  if (before.digest === null) return { may: after.digest !== null, must: false };
  const newer = after.mergeBase !== before.mergeBase && ancestry(facts, after.mergeBase).has(before.mergeBase);
  if (!newer || !isCleanMerge(before, after, facts)) return known(false);
  return { may: true, must: facts.commit(head).parents.join() === [pull.head, facts.tips[pull.base]].join() };
}

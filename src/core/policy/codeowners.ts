import { TooLarge } from "../errors.ts";
import type { Steps } from "../steps.ts";
import type { Inability, OwnersFault, Requirement } from "./approver.ts";
import { layersOf } from "./layers.ts";
import { linesFor, type OwnerLine, type OwnersFile } from "./owners-file.ts";
import type { Policy } from "./policy.ts";

/** Where GitHub looks, in order. The first file that exists is the only one read. */
export const CODEOWNERS_PATHS = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

/** GitHub does not load a larger file. */
export const MAX_CODEOWNERS_BYTES = 3 * 1024 * 1024;

export const MAX_OWNERS = 200;
const MAX_SETS = 500;
const MAX_FAULTS = 10;

/** A user, or a team as `organization/slug`, and what GitHub says of them. */
export interface Owner {
  name: string;
  /** A user's account. */
  id?: number;
  unable?: Inability;
}

/** Those who own some path together. */
export interface OwnerSet {
  /** The first of their paths, and the line that gives it to them. */
  path: string;
  line: number | null;
  /** Users first. */
  names: string[];
  /** What the file alone shows to be wrong. */
  faults: OwnersFault[];
}

export function usesOwners(policy: Policy): boolean {
  return layersOf(policy).some(
    ({ approvers, risk }) => approvers.codeowners || risk.some((rule) => rule.approvers?.codeowners),
  );
}

export function isTeam(name: string): boolean {
  return name.includes("/");
}

/** The login or team that an owner is. GitHub knows the account of any other e-mail address, and tells no App. */
export function ownerName(owner: string): string | undefined {
  return /^@(.+)$|^(?:\d+\+)?([\w[\]-]+)@users\.noreply\.github\.com$/.exec(owner)?.slice(1).find(Boolean);
}

/** Each distinct set of owners among these paths, and each faulty line, once. */
export function* ownerSets(paths: string[], file: OwnersFile): Steps<OwnerSet[]> {
  const sets = new Map<string | number, OwnerSet>();
  const [seen, everyone] = [new Set<OwnerLine>(), new Set<string>()];
  for (const [index, line] of (yield* linesFor(paths, file)).entries()) {
    if (!line || seen.has(line)) continue;
    seen.add(line);
    yield;
    const owners = line.owners.toSorted();
    const key = line.fault ? line.number : owners.join();
    if (key === "" || sets.has(key)) continue;
    const names = owners.flatMap((owner) => ownerName(owner) ?? []);
    const addresses = owners.filter((owner) => !ownerName(owner));
    sets.set(key, {
      path: paths[index] as string,
      line: line.number,
      names: [...names.filter((name) => !isTeam(name)), ...names.filter(isTeam)],
      faults: line.fault ? [line.fault] : addresses.map((text) => ({ why: "address", text })),
    });
    for (const name of names) everyone.add(name);
    if (everyone.size > MAX_OWNERS) throw new TooLarge(MAX_OWNERS, "code owners");
    if (sets.size > MAX_SETS) throw new TooLarge(MAX_SETS, "sets of code owners");
  }
  return [...sets.values()];
}

/** A file that is past a limit must not shut out the pull request that mends it. Any other error is thrown again. */
export function ownerSetsOfRepair(paths: string[], error: unknown): OwnerSet[] {
  const [path] = paths;
  if (!(error instanceof TooLarge && path && paths.every((one) => CODEOWNERS_PATHS.includes(one)))) throw error;
  return [{ path, line: null, names: [], faults: [{ why: "too-large", text: error.message }] }];
}

/**
 * One approval from a set's owners. Where none of them could give it an admin stands in: GitHub would ask for nothing,
 * so that a typo unguards the files, and to insist on them would shut out even the pull request that corrects it.
 */
export function ownersRequirement({ path, line, faults }: OwnerSet, owners: Owner[]): Requirement {
  const listed = owners.filter(({ unable }) => unable !== "unknown");
  const users = listed
    .filter(({ name, unable }) => !isTeam(name) && unable !== "cannot-write")
    .map(({ id, name }) => id ?? name);
  const teams = listed.map(({ name }) => name).filter(isTeam);
  const pool = { permission: null, users, teams };
  if (owners.some(({ unable }) => !unable)) return { approvals: 1, pool, source: { kind: "owners", path } };
  const all = [...owners.flatMap(({ name, unable }) => (unable ? [{ why: unable, text: name }] : [])), ...faults];
  const standIn = { line, faults: all.slice(0, MAX_FAULTS) };
  return { approvals: 1, pool: { ...pool, permission: "admin" }, source: { kind: "owners", path, standIn } };
}

import { hasRole } from "../core/approver.ts";
import type { Item, Requirement } from "../core/assess.ts";
import { CODEOWNERS_PATHS, MAX_CODEOWNERS_BYTES, parseCodeowners } from "../core/codeowners.ts";
import type { Oid } from "../core/ids.ts";
import { TooLarge } from "../core/too-large.ts";
import { readBlob, readObjectIds } from "../github/read-blob.ts";
import type { Pass } from "./pass.ts";

const MAX_OWNERS = 200;

/** One approval from each set of code owners among these items, by the CODEOWNERS file at the base branch's tip. */
export async function readOwners(
  { gate: { github }, people }: Pass,
  baseTip: Oid,
  items: Item[],
): Promise<Requirement[]> {
  const id = (
    await readObjectIds(
      github,
      CODEOWNERS_PATHS.map((path) => `${baseTip}:${path}`),
    )
  ).find(Boolean);
  const blob = id ? await readBlob(github, id, MAX_CODEOWNERS_BYTES) : "missing";
  if (blob === "too-large") throw new TooLarge(MAX_CODEOWNERS_BYTES, "bytes in CODEOWNERS");
  if (typeof blob === "string") return [];
  const ownersOf = parseCodeowners(new TextDecoder().decode(blob));
  const sets = new Map<string, { owners: string[]; path: string }>();
  for (const { path } of items) {
    const owners = ownersOf(path.text).toSorted();
    if (owners.length > 0 && !sets.has(owners.join())) sets.set(owners.join(), { owners, path: path.text });
  }
  if (new Set([...sets.values()].flatMap(({ owners }) => owners)).size > MAX_OWNERS)
    throw new TooLarge(MAX_OWNERS, "code owners");
  const requirements: Requirement[] = [];
  for (const { owners, path } of sets.values()) {
    const names = owners.map((owner) =>
      /^@(.+)$|^(?:\d+\+)?(.+)@users\.noreply\.github\.com$/.exec(owner)?.slice(1).find(Boolean),
    );
    const teams = names.filter((name): name is string => name?.includes("/") ?? false);
    const users: number[] = [];
    for (const login of names) {
      const found = login && !login.includes("/") ? await people.collaborator(login) : null;
      if (found && hasRole({ role: found.role, teams: [] }, "write")) users.push(found.id);
    }
    // GitHub drops an owner who cannot write. It does know an e-mail address's account, which an App cannot look up.
    const permission = users.length + teams.length === 0 && names.includes(undefined) ? "admin" : null;
    if (permission || users.length + teams.length > 0) {
      requirements.push({ approvals: 1, pool: { permission, users, teams }, source: { kind: "owners", path } });
    }
  }
  return requirements;
}

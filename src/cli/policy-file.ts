import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { TooLarge, UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { CODEOWNERS_PATHS, MAX_CODEOWNERS_BYTES } from "../core/policy/codeowners.ts";
import { underFloor } from "../core/policy/layers.ts";
import { NO_OWNERS, type OwnersFile, parseOwners } from "../core/policy/owners-file.ts";
import type { ParsedPolicy, PolicyFile } from "../core/policy/parse-policy.ts";
import {
  asOrganizations,
  asRepositorys,
  MAX_POLICY_BYTES,
  parseExtending,
  parsePolicy,
} from "../core/policy/parse-policy.ts";
import { DEFAULT_POLICY, POLICY_PATH, type Policy } from "../core/policy/policy.ts";
import { formatProblems } from "../core/policy/problem.ts";
import { printable } from "../core/printable.ts";
import { atOnce } from "../core/steps.ts";
import { type CloneObjects, readFileAt } from "../git/clone-objects.ts";

/** The file that `--organization` names. */
export interface Organization {
  name: string;
  file: PolicyFile;
  policy: Policy;
}

const NEEDS_ORGANIZATION = `extends: it takes the organization's policy. Give --organization FILE, the ${POLICY_PATH} of the organization's .github repository`;

/** Reads one byte past the limit at most, which is enough for the parser to refuse the file. */
export function readPolicyBytes(name: string): Promise<PolicyFile> {
  return buffer(createReadStream(name, { end: MAX_POLICY_BYTES })).catch((cause: NodeJS.ErrnoException) => {
    const missing = `${name} does not exist. Check the name, or write a policy with \`countersign init\`.`;
    const message = cause.code === "ENOENT" ? missing : `Cannot read ${name}: ${cause.message}`;
    throw new UserError(printable(message), { cause });
  });
}

export async function readPolicyBytesAt(objects: CloneObjects, commit: Oid): Promise<PolicyFile | null> {
  const file = await readFileAt(objects, commit, POLICY_PATH, MAX_POLICY_BYTES);
  return file === "missing" ? null : file;
}

export async function readOrganization(name: string | undefined): Promise<Organization | undefined> {
  if (name === undefined) return undefined;
  const file = await readPolicyBytes(name);
  const parsed = asOrganizations(parsePolicy(file));
  if ("policy" in parsed) return { name, file, policy: parsed.policy };
  throw new UserError(`policy-invalid: repair the organization's policy.\n${formatProblems(name, parsed.problems)}`);
}

/** What holds in a repository that has this file. */
export function effectivePolicy(file: PolicyFile, organization?: Organization): ParsedPolicy {
  const alone = parsePolicy(file);
  if (!organization) {
    if (!alone.extending || "policy" in alone) return alone;
    return { problems: alone.problems.slice(0, 1).map((place) => ({ ...place, message: NEEDS_ORGANIZATION })) };
  }
  const own = asRepositorys(alone.extending ? atOnce(parseExtending(file, organization.file)) : alone);
  return "policy" in own ? { policy: underFloor(own.policy, organization.policy) } : own;
}

export async function readPolicyFile(name: string, organization?: Organization): Promise<ParsedPolicy> {
  return effectivePolicy(await readPolicyBytes(name), organization);
}

export function requireValid(file: string, parsed: ParsedPolicy): Policy {
  if ("policy" in parsed) return parsed.policy;
  const problems = formatProblems(file, parsed.problems);
  if (parsed.problems[0]?.message === NEEDS_ORGANIZATION) throw new UserError(problems);
  throw new UserError(`policy-invalid: repair the policy, or name another with --policy.\n${problems}`);
}

export async function readOwnersAt(objects: CloneObjects, commit: Oid): Promise<OwnersFile> {
  for (const path of CODEOWNERS_PATHS) {
    const file = await readFileAt(objects, commit, path, MAX_CODEOWNERS_BYTES);
    if (file === "too-large") throw new TooLarge(MAX_CODEOWNERS_BYTES, "bytes in CODEOWNERS");
    if (typeof file !== "string") return atOnce(parseOwners(file));
  }
  return NO_OWNERS;
}

/** The policy that an offline command goes by. */
export interface ChosenPolicy {
  policy: Policy;
  /** The file that it came from first. Null for the defaults. */
  source: string | null;
  /** What `--organization` has to do with it. */
  note: string | null;
}

/** `file` is the repository's own, if it has one, and `name` says where that is. */
export function choosePolicy(name: string, file: PolicyFile | null, organization?: Organization): ChosenPolicy {
  if (!file) return { policy: organization?.policy ?? DEFAULT_POLICY, source: organization?.name ?? null, note: null };
  const policy = requireValid(name, effectivePolicy(file, organization));
  return { policy, source: name, note: organization ? describeLayers(policy, organization) : null };
}

function describeLayers({ floor, inherited, required, observing }: Policy, { name }: Organization): string {
  if (required) return `it only observes, so ${name}, which is required, decides alone on pull requests`;
  if (observing) return `${name} only observes, so it holds for dispatches and calls, and not for pull requests`;
  if (floor) return `it ${inherited ? "extends, and cannot loosen," : "cannot loosen"} ${name}, which is required`;
  if (inherited) return `it extends ${name}`;
  return `${name} plays no part, as it is neither extended nor required`;
}

/** For the line that starts with `Policy:`. */
export function describePolicy({ source, note }: ChosenPolicy, lacking: string): string {
  if (source === null) return `the defaults, as ${lacking} (for an organization's, use --organization)`;
  return note ? `${source} (${note})` : source;
}

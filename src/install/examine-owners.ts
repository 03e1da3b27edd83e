import { TooLarge } from "../core/errors.ts";
import type { OwnersFault } from "../core/policy/approver.ts";
import { exclusion, NOBODY } from "../core/policy/approver.ts";
import { MAX_OWNERS, ownerName, usesOwners } from "../core/policy/codeowners.ts";
import type { OwnerLine } from "../core/policy/owner-lines.ts";
import type { Policy } from "../core/policy/policy.ts";
import { People } from "../engine/policy/people.ts";
import { lookUpOwner, readOwnersFile } from "../engine/policy/read-owners.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { githubPort } from "../github/port.ts";
import { renderOwnersFault } from "../markdown/render-needs.ts";
import type { Finding } from "./finding.ts";
import type { Branch } from "./gated-branches.ts";

const MAX_FINDINGS = 50;

/** Each gated branch's CODEOWNERS, if the policy asks for code owners. What several have in common is said once. */
export async function examineOwners(
  github: RepositoryConnection,
  policy: Policy,
  branches: Branch[],
): Promise<Finding[]> {
  if (!usesOwners(policy)) return [];
  const port = githubPort(github);
  const people = new People(port);
  const findings = new Map<string, Finding>();
  for (const { name, tip } of branches) {
    if (!tip) continue;
    const found = await readOwnersFile(port, tip).then(
      (file) => (file?.lines.length ? examineLines(people, policy, file) : [NO_FILE]),
      (error: unknown) => {
        if (!(error instanceof TooLarge)) throw error;
        const fix = "Change that file alone in a pull request, which an admin approves. Others fail with too-large.";
        return [{ status: "problem", message: `CODEOWNERS has ${error.message}.`, fix } as const];
      },
    );
    for (const finding of found.filter(({ message }) => !findings.has(message))) {
      findings.set(finding.message, { ...finding, message: `On ${name}: ${finding.message}` });
    }
  }
  if (findings.size === 0) return [{ status: "ok", message: "CODEOWNERS is well formed, and its owners can approve." }];
  const all = [...findings.values()].sort((a, b) => Number(b.status === "problem") - Number(a.status === "problem"));
  const more = `${all.length - MAX_FINDINGS} more findings about CODEOWNERS are not shown.`;
  const rest: Finding = { status: "unchecked", message: more, fix: "Mend those above, and run this again." };
  return all.length > MAX_FINDINGS ? [...all.slice(0, MAX_FINDINGS), rest] : all;
}

const NO_FILE: Finding = {
  status: "warning",
  message: "the policy asks for code owners, and there is no CODEOWNERS file that names any.",
  fix: "Add .github/CODEOWNERS, or take `codeowners` out of the policy.",
};

/** An owner is looked up once, and reported at the first line that names them. */
async function examineLines(
  people: People,
  policy: Policy,
  { path, lines }: { path: string; lines: OwnerLine[] },
): Promise<Finding[]> {
  const findings: Finding[] = [];
  const add = (status: "problem" | "warning", line: number, fault: OwnersFault, fix: string): void =>
    void findings.push({ status, message: `${path}:${line}: ${renderOwnersFault(fault)}.`, fix });
  const firstLines = new Map<string, number>();
  for (const { number, owners, fault } of lines) {
    if (fault) add("problem", number, fault, "Correct the line. Until then an admin stands in for its owners.");
    const names = owners.flatMap((owner) => ownerName(owner) ?? []);
    for (const name of names) firstLines.set(name, firstLines.get(name) ?? number);
    if (owners[0] && names.length === 0) {
      add("warning", number, { why: "address", text: owners[0] }, "Write @login. Until then an admin stands in.");
    }
  }
  for (const [name, line] of [...firstLines].slice(0, MAX_OWNERS)) {
    const { unable } = await lookUpOwner(people, name, (account) => exclusion(account, policy, NOBODY) === null);
    const fix = "Name people who can write, or a team of them. Where a line has no such owner, an admin stands in.";
    if (unable) add(unable === "unknown" ? "problem" : "warning", line, { why: unable, text: name }, fix);
  }
  if (firstLines.size > MAX_OWNERS) {
    const message = `${path} names ${firstLines.size} owners, and only the first ${MAX_OWNERS} were looked up.`;
    findings.push({ status: "unchecked", message, fix: "Open the file on GitHub, which marks unknown owners." });
  }
  return findings;
}

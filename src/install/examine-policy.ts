import { TooLarge } from "../core/errors.ts";
import type { Account } from "../core/ids.ts";
import { ACTIONS_BOT_WARNING, isAgent, isKnownAgent, isTrustable, namesActionsBot } from "../core/policy/agents.ts";
import type { OwnersFault } from "../core/policy/approver.ts";
import { exclusion, NOBODY } from "../core/policy/approver.ts";
import type { OwnerLine } from "../core/policy/codeowners.ts";
import { MAX_OWNERS, ownerName, usesOwners } from "../core/policy/codeowners.ts";
import { KNOWN_AGENTS } from "../core/policy/known-agents.ts";
import type { Policy } from "../core/policy/policy.ts";
import { mapUsers, POLICY_PATH } from "../core/policy/policy.ts";
import { lookUpOwner, People, readOwnersFile } from "../engine/policy/people.ts";
import { readPushers } from "../github/activity.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { readAccount, readTeamMembers } from "../github/people.ts";
import { githubPort } from "../github/port.ts";
import { readDispatchers } from "../github/runs.ts";
import { renderOwnersFault } from "../markdown/render-reason.ts";
import type { Finding } from "./finding.ts";
import type { Branch, Layout } from "./gated-branches.ts";
import type { InstalledPolicy } from "./read-installed-policy.ts";

export async function examinePolicy(
  github: RepositoryConnection,
  { parsed, origin, unguarded }: InstalledPolicy,
): Promise<Finding[]> {
  const file = origin === "organization" ? `${github.repository.owner}/.github's ${POLICY_PATH}` : POLICY_PATH;
  if (unguarded) {
    return [
      {
        status: "problem",
        message: `${file} is not obeyed, because its branch requires neither this App's check nor a review. Governed proposals fail with policy-invalid.`,
        fix: `Run \`countersign protect ${unguarded}\`, and install the App there if you have not.`,
      },
    ];
  }
  if ("problems" in parsed) {
    return parsed.problems.map(({ line, column, message }) => ({
      status: "problem",
      message: `${file}:${line}:${column}: ${message}`,
      fix: "Correct it, and check it with `countersign validate`. Until then governed proposals fail.",
    }));
  }
  const findings: Finding[] = [];
  const logins = new Set<string>();
  mapUsers(parsed.policy, (user) => {
    if (typeof user === "string" && !KNOWN_AGENTS.has(user)) logins.add(user);
    return user;
  });
  for (const login of logins) {
    const account = await readAccount(github, login);
    if (account && !account.bot && parsed.policy.trusted?.includes(login)) {
      const message = `\`trusted\` names ${login}, who is no bot, so that has no effect.`;
      findings.push({
        status: "warning",
        message,
        fix: `Take it off that list in ${file}. A bot's login ends in [bot].`,
      });
    }
    if (account) continue;
    const message = `${file} names ${login}, and GitHub has no such account.`;
    findings.push({
      status: "problem",
      message,
      fix: "Correct the login, or give the id. A bot's login ends in [bot].",
    });
  }
  const teams = [parsed.policy, ...parsed.policy.risk].flatMap(({ approvers }) => approvers?.teams ?? []);
  for (const team of new Set(teams)) {
    const members = await readTeamMembers(github, team);
    if (members?.length) continue;
    findings.push({
      status: "problem",
      message: `${file} names approvers, and ${renderOwnersFault({ why: members ? "empty" : "unknown", text: team })}.`,
      fix: "Correct the name, or create the team and add people to it. Until then nobody can approve for it.",
    });
  }
  if (parsed.policy.trusted?.some(namesActionsBot)) {
    findings.push({ status: "warning", message: ACTIONS_BOT_WARNING, fix: `Take it off that list in ${file}.` });
  }
  if (parsed.policy.mode === "observe") {
    const message = `${file} says \`mode: observe\`, so the check blocks nothing.`;
    findings.push({ status: "warning", message, fix: "Remove that line when the trial is over." });
  }
  const message = origin === "defaults" ? "There is no policy file, so the defaults apply." : `${file} is valid.`;
  return findings.length > 0 ? findings : [{ status: "ok", message }];
}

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

/** The bots that lately dispatched runs or pushed to the default branch, and of which the policy says nothing. */
export async function examineBots(
  github: RepositoryConnection,
  { policy, defaultBranch }: Layout,
  ownLogin: string,
): Promise<Finding[]> {
  const deeds = [
    { deed: "dispatched runs", by: await readDispatchers(github) },
    { deed: `pushed to ${defaultBranch}`, by: await readPushers(github, defaultBranch) },
  ];
  const accounts = new Map(deeds.flatMap(({ by }) => by.map((account) => [account.id, account])));
  const findings = [...accounts.values()]
    .filter((account) => account.login !== ownLogin && isUnlisted(account, policy))
    .map((bot): Finding => {
      const done = deeds.filter(({ by }) => by.some(({ id }) => id === bot.id)).map(({ deed }) => deed);
      const message = `${bot.login} has ${done.join(" and ")}, and is neither built in, listed nor trusted.`;
      return { status: "warning", message, fix: linesFor(bot, policy) };
    });
  const message = `No bot that the policy leaves out has lately dispatched a run or pushed to ${defaultBranch}.`;
  return findings.length > 0 ? findings : [{ status: "ok", message }];
}

/** The policy is as it was written, and may name the bot by its login. */
function isUnlisted(account: Account, written: Policy): boolean {
  const policy = mapUsers(written, (user) => (user === account.login.toLowerCase() ? account.id : user));
  return isAgent(account, policy) && !isKnownAgent(account, policy);
}

function linesFor(bot: Account, policy: Policy): string {
  const listed = `agents: { ${bot.login.replace("[bot]", "")}: { users: [${JSON.stringify(bot.login)}] } }`;
  const otherwise = isTrustable(bot, policy)
    ? `If its work is as good as a person's, add \`trusted: [${JSON.stringify(bot.login)}]\`.`
    : "Otherwise leave it, since an agent can act as it.";
  return `To hold its runs and pushes to an agent's rules, add \`${listed}\` to the policy. ${otherwise}`;
}

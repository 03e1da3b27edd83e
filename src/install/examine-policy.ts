import { everyRequirement } from "../core/doubt.ts";
import { TooLarge } from "../core/errors.ts";
import type { Account } from "../core/ids.ts";
import { ACTIONS_BOT_WARNING, isAgent, isKnownAgent, isTrustable, namesActionsBot } from "../core/policy/agents.ts";
import { exclusion, NOBODY, type OwnersFault } from "../core/policy/approver.ts";
import { MAX_OWNERS, ownerName, usesOwners } from "../core/policy/codeowners.ts";
import { KNOWN_AGENTS } from "../core/policy/known-agents.ts";
import type { OwnerLine } from "../core/policy/owners-file.ts";
import { mapUsers, POLICY_PATH, type Policy } from "../core/policy/policy.ts";
import { readOwnersFile } from "../engine/policy/owners-file.ts";
import { lookUpOwner, People } from "../engine/policy/people.ts";
import { readPushers } from "../github/activity.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { readAccount, readTeamMembers } from "../github/people.ts";
import { githubPort } from "../github/port.ts";
import { readDispatchers } from "../github/runs.ts";
import { renderOwnersFault } from "../markdown/render-reason.ts";
import { type Finding, ok, problem, unchecked, warning } from "./finding.ts";
import type { Branch, Layout } from "./gated-branches.ts";
import type { InstalledPolicy } from "./read-repository.ts";

export async function examinePolicy(github: RepositoryConnection, installed: InstalledPolicy): Promise<Finding[]> {
  const { parsed, origin, unguarded } = installed;
  const shared = `${github.repository.owner}/.github's ${POLICY_PATH}`;
  const isAlone = "policy" in parsed && parsed.policy.required && installed.follows;
  const own = origin === "organization" || isAlone ? shared : POLICY_PATH;
  const joined =
    "policy" in parsed && (parsed.policy.floor ? "under the required" : parsed.policy.inherited && "extending");
  const file = joined ? `${own}, ${joined} ${shared},` : own;
  if (unguarded) {
    const message = `${file} is not obeyed, because its branch has to require this App's check or, if it has no keys, a review. Governed proposals fail with policy-invalid.`;
    return [problem(message, `Run \`countersign protect ${unguarded}\`, and install the App there if you have not.`)];
  }
  if ("problems" in parsed) {
    const fix = "Correct it, and check it with `countersign validate`. Until then governed proposals fail.";
    return parsed.problems.map(({ line, column, message }) => problem(`${file}:${line}:${column}: ${message}`, fix));
  }
  const { policy } = parsed;
  const findings: Finding[] = [];
  const logins = new Set<string>();
  mapUsers(policy, (user) => {
    if (typeof user === "string" && !KNOWN_AGENTS.has(user)) logins.add(user);
    return user;
  });
  for (const login of logins) {
    const account = await readAccount(github, login);
    if (!account) {
      const fix = "Correct the login, or give the id. A bot's login ends in [bot].";
      findings.push(problem(`${file} names ${login}, and GitHub has no such account.`, fix));
    } else if (!account.bot && policy.trusted?.includes(login)) {
      const fix = `Take it off that list in ${own}. A bot's login ends in [bot].`;
      findings.push(warning(`\`trusted\` names ${login}, who is no bot, so that has no effect.`, fix));
    }
  }
  for (const team of new Set(everyRequirement(policy).flatMap(({ pool }) => pool.teams))) {
    const members = await readTeamMembers(github, team);
    if (members?.length) continue;
    const fault = renderOwnersFault({ why: members ? "empty" : "unknown", text: team });
    const fix = "Correct the name, or create the team and add people to it. Until then nobody can approve for it.";
    findings.push(problem(`${file} names approvers, and ${fault}.`, fix));
  }
  if (policy.trusted?.some(namesActionsBot)) {
    findings.push(warning(ACTIONS_BOT_WARNING, `Take it off that list in ${own}.`));
  }
  if (policy.mode === "observe") {
    const message = `${file} says \`mode: observe\`, so the check blocks nothing.`;
    findings.push(warning(message, "Remove that line when the trial is over."));
  }
  if (isAlone) {
    const message = `${POLICY_PATH} says \`mode: observe\`, so ${shared}, which is required, decides alone on pull requests.`;
    findings.push(warning(message, "Remove that line for this repository's own rules to count too."));
  }
  const message = origin === "defaults" ? "There is no policy file, so the defaults apply." : `${file} is valid.`;
  return findings.length > 0 ? findings : [ok(message)];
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
      (file) => (file?.lines.length ? examineLines(people, policy, file.path, file.lines) : [NO_FILE]),
      (error: unknown) => {
        if (!(error instanceof TooLarge)) throw error;
        const fix = "Change that file alone in a pull request, which an admin approves. Others fail with too-large.";
        return [problem(`CODEOWNERS has ${error.message}.`, fix)];
      },
    );
    for (const finding of found.filter(({ message }) => !findings.has(message))) {
      findings.set(finding.message, { ...finding, message: `On ${name}: ${finding.message}` });
    }
  }
  if (findings.size === 0) return [ok("CODEOWNERS is well formed, and its owners can approve.")];
  const all = [...findings.values()].sort((a, b) => Number(b.status === "problem") - Number(a.status === "problem"));
  const more = `${all.length - MAX_FINDINGS} more findings about CODEOWNERS are not shown.`;
  const rest = unchecked(more, "Mend those above, and run this again.");
  return all.length > MAX_FINDINGS ? [...all.slice(0, MAX_FINDINGS), rest] : all;
}

const NO_FILE = warning(
  "the policy asks for code owners, and there is no CODEOWNERS file that names any.",
  "Add .github/CODEOWNERS, or take `codeowners` out of the policy.",
);

/** An owner is looked up once, and reported at the first line that names them. */
async function examineLines(people: People, policy: Policy, path: string, lines: OwnerLine[]): Promise<Finding[]> {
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
    findings.push(unchecked(message, "Open the file on GitHub, which marks unknown owners."));
  }
  return findings;
}

/** The bots that lately dispatched runs or pushed to the default branch, and of which the policy says nothing. */
export async function examineBots(github: RepositoryConnection, layout: Layout, ownLogin: string): Promise<Finding[]> {
  const { policy, defaultBranch } = layout;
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
      return warning(message, linesFor(bot, policy));
    });
  const message = `No bot that the policy leaves out has lately dispatched a run or pushed to ${defaultBranch}.`;
  return findings.length > 0 ? findings : [ok(message)];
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
    : "Otherwise leave it, since an agent's work can come through it.";
  return `To hold its runs and pushes to an agent's rules, add \`${listed}\` to the policy. ${otherwise}`;
}

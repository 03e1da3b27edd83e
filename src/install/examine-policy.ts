import { ACTIONS_BOT_WARNING, namesActionsBot } from "../core/policy/agents.ts";
import { KNOWN_AGENTS } from "../core/policy/known-agents.ts";
import { mapUsers, POLICY_PATH } from "../core/policy/policy.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { readAccount, readTeamMembers } from "../github/people.ts";
import { renderOwnersFault } from "../markdown/render-needs.ts";
import type { Finding } from "./finding.ts";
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

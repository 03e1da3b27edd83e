import { KNOWN_AGENTS } from "../core/known-agents.ts";
import { mapUsers, POLICY_PATH } from "../core/policy.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { readAccount } from "../github/read-people.ts";
import type { Finding } from "./finding.ts";
import type { InstalledPolicy } from "./read-installed-policy.ts";

export async function examinePolicy(
  github: RepositoryConnection,
  { parsed, origin }: InstalledPolicy,
): Promise<Finding[]> {
  const file = origin === "organization" ? `${github.repository.owner}/.github's ${POLICY_PATH}` : POLICY_PATH;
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
    if ((await readAccount(github, login)) !== null) continue;
    const message = `${file} names ${login}, and GitHub has no such account.`;
    findings.push({
      status: "problem",
      message,
      fix: "Correct the login, or give the id. A bot's login ends in [bot].",
    });
  }
  if (parsed.policy.mode === "observe") {
    const message = `${file} says \`mode: observe\`, so the check blocks nothing.`;
    findings.push({ status: "warning", message, fix: "Remove that line when the trial is over." });
  }
  const message = origin === "defaults" ? "There is no policy file, so the defaults apply." : `${file} is valid.`;
  return findings.length > 0 ? findings : [{ status: "ok", message }];
}

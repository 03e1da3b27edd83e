import { REQUIRED_CHECK } from "../core/standing.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { type BypassActor, type Ruleset, readClassicChecks, readRulesetChecks } from "../github/read-protection.ts";
import type { Finding, TopicFinding } from "./finding.ts";
import type { GatedBranch } from "./gated-branches.ts";

const ADMINS: BypassActor = { actor_type: "RepositoryRole", actor_id: 5, bypass_mode: "always" };
const WRITE_ROLE = 4;
const ROLES: Record<number, string> = { 2: "maintainers", 4: "everyone with write access", 5: "repository admins" };

export interface BranchExam {
  github: RepositoryConnection;
  appId: number;
  ruleset(id: number): Promise<Ruleset>;
}

/** A ruleset or a classic rule that requires the App's check. GitHub shows `bypass` to admins only. */
interface Guard {
  name: string;
  bypass: BypassActor[] | undefined;
}

export async function examineBranch(
  { github, appId, ruleset }: BranchExam,
  branch: GatedBranch,
): Promise<TopicFinding[]> {
  const [rules, classic] = await Promise.all([
    readRulesetChecks(github, branch.name),
    branch.exists ? readClassicChecks(github, branch.name) : [],
  ]);
  const required = [...rules, ...classic].filter(({ name }) => name === REQUIRED_CHECK);
  const where = branch.exists ? branch.name : `a new branch such as ${branch.name}`;
  const problem = (message: string, fix: string): TopicFinding[] => [
    { topic: "required", status: "problem", message, fix },
  ];
  const protect = `Run \`countersign protect ${github.repository.owner}/${github.repository.name}\`.`;

  const foreign = required.find(({ app }) => app !== null && app !== appId);
  if (foreign) {
    const source = "ruleset" in foreign ? `ruleset ${foreign.ruleset}` : "the branch protection rule";
    return problem(
      `On ${where}, ${source} wants the check from App ${foreign.app}, and this is App ${appId}.`,
      "Choose this App as the check's source there, under the repository's Settings.",
    );
  }
  if (required.length === 0) return problem(`The check is not required on ${where}, so it stops no merge.`, protect);
  const pinned = required.filter(({ app }) => app === appId);
  if (pinned.length === 0) {
    return problem(
      `On ${where} the check is not pinned to this App, so anyone with write access can pass it.`,
      protect,
    );
  }
  const guards: Guard[] = [];
  for (const check of pinned) {
    if ("ruleset" in check) {
      const { name, bypass_actors } = await ruleset(check.ruleset);
      guards.push({ name: `the ruleset "${name}"`, bypass: bypass_actors });
    } else guards.push({ name: "the branch protection rule", bypass: check.bindsAdmins ? [] : [ADMINS] });
  }
  return [
    { topic: "required", status: "ok", message: `The check is required on ${where}, from this App only.` },
    { topic: "bypass", ...examineBypass(guards, where) },
  ];
}

/** To merge past the check, someone has to bypass every guard. */
function examineBypass(guards: Guard[], where: string): Finding {
  if (guards.some(({ bypass }) => bypass?.length === 0)) {
    return { status: "ok", message: `Nobody can bypass the check on ${where}.` };
  }
  const hidden = guards.find(({ bypass }) => bypass === undefined);
  if (hidden) {
    return {
      status: "unchecked",
      message: `Only an admin can see who may bypass ${hidden.name} on ${where}.`,
      fix: "Run this again with an admin's token in GH_TOKEN.",
    };
  }
  const lists = guards.map(({ name, bypass = [] }) => `${name} can be bypassed by ${bypass.map(describe).join(", ")}`);
  const openToAgents = guards.every(({ bypass }) => bypass?.some(couldBeAgent));
  return {
    status: openToAgents ? "problem" : "warning",
    message: `On ${where}, ${lists.join("; ")}.`,
    fix: openToAgents
      ? "An agent can be one of these. Take them off the bypass list, under the repository's Settings."
      : "Let no agent use their tokens, or allow no bypass, under the repository's Settings.",
  };
}

function couldBeAgent({ actor_type: type, actor_id: id }: BypassActor): boolean {
  return type === "Integration" || type === "DeployKey" || (type === "RepositoryRole" && id === WRITE_ROLE);
}

function describe({ actor_type: type, actor_id: id, bypass_mode: mode }: BypassActor): string {
  const names: Record<string, string> = {
    RepositoryRole: ROLES[id ?? 0] ?? `role ${id}`,
    OrganizationAdmin: "organization owners",
    DeployKey: "deploy keys",
    Integration: `App ${id}`,
    Team: `team ${id}`,
    User: `user ${id}`,
  };
  return `${names[type] ?? type}${mode === "pull_request" ? " (in pull requests)" : ""}`;
}

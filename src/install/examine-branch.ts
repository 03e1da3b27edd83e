import { OTHER_BASE_CHECK } from "../core/verdict/standing.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import {
  type BranchRules,
  type BypassActor,
  readBranchRules,
  readClassicStrict,
  readHasQueue,
  readRulesets,
} from "../github/protection.ts";
import { type KeyedAccount, takesIn } from "./examine-keys.ts";
import { type Finding, ok, problem, type TopicFinding, unchecked, warning } from "./finding.ts";
import { type Branch, describeBranch, exampleNames, futureBranches, isGated, type Layout } from "./gated-branches.ts";
import { couldBeAgent, type Guard, holdsAgents, isQueue, keepsUpToDate, requiresCheck, stopsPushes } from "./guards.ts";
import { isPolicyGuarded } from "./read-repository.ts";

const ADMINS: BypassActor = { actor_type: "RepositoryRole", actor_id: 5, bypass_mode: "always" };
const ROLES: Record<number, string> = { 2: "maintainers", 4: "everyone with write access", 5: "repository admins" };
export const WITH_ADMIN = "Run this again with an admin's token in GH_TOKEN.";

export interface BranchExam {
  github: RepositoryConnection;
  /** The same with the token in `GH_TOKEN`, which may not be an admin's after all. */
  admin: RepositoryConnection | null;
  appId: number;
  /** What to give `protect` to mend a rule: the repository, or its owner. */
  target: string;
  guard(ruleset: number): Promise<Guard>;
}

export async function examineBranch(
  exam: BranchExam,
  branch: Branch,
  keyed: KeyedAccount[] = [],
): Promise<TopicFinding[]> {
  const { github, appId } = exam;
  const found = await readBranchRules(github, branch);
  const { required } = found;
  const where = describeBranch(branch);
  const fail = (what: string, fix: string): TopicFinding[] => [{ topic: "required", ...problem(what, fix) }];
  const fix = protect(exam);

  const foreign = required.find(({ app }) => app !== null && app !== appId);
  if (foreign) {
    const source = "ruleset" in foreign ? `ruleset ${foreign.ruleset}` : "the branch protection rule";
    return fail(
      `On ${where}, ${source} wants the check from App ${foreign.app}, and this is App ${appId}.`,
      "Choose this App as the check's source there, under the repository's Settings.",
    );
  }
  if (required.length === 0) return fail(`The check is not required on ${where}, so it stops no merge.`, fix);
  const pinned = required.filter(({ app }) => app === appId);
  if (pinned.length === 0) {
    return fail(`On ${where} the check is not pinned to this App, so anyone with write access can pass it.`, fix);
  }
  const guards: Guard[] = [];
  for (const check of pinned) {
    if ("ruleset" in check) guards.push(await exam.guard(check.ruleset));
    else guards.push({ name: "the branch protection rule", bypass: check.bindsAdmins ? [] : [ADMINS] });
  }
  return [
    { topic: "required", status: "ok", message: `The check is required on ${where}, from this App only.` },
    { topic: "up-to-date", ...(await examineUpToDate(exam, branch, found, guards)) },
    { topic: "bypass", ...examineBypass(exam, guards, where, keyed) },
  ];
}

async function examineUpToDate(
  exam: BranchExam,
  branch: Branch,
  { rules, classic }: BranchRules,
  checkGuards: Guard[],
): Promise<Finding> {
  const { github, admin } = exam;
  const where = describeBranch(branch);
  const held = (queue: boolean): Finding =>
    ok(`To merge into ${where}, a pull request must ${queue ? "go through the merge queue" : "be up to date"}.`);
  let leaky: Guard | undefined;
  for (const rule of rules.filter(keepsUpToDate)) {
    const guard = await exam.guard(rule.ruleset_id);
    // Classic protection blocks force pushes unless it is told not to.
    if (holdsAgents(guard, checkGuards))
      return (classic.length === 0 && (await examinePushes(exam, where, rules, checkGuards))) || held(isQueue(rule));
    leaky = guard;
  }
  if (branch.tip && !rules.some(isQueue) && (await readHasQueue(github, branch.name))) return held(true);
  const strict = classic.length > 0 && admin && (await readClassicStrict(admin, branch.name));
  if (strict) return held(false);
  if (strict === null) {
    const message = `Only an admin can see whether the branch protection rule on ${where} requires an up-to-date branch.`;
    return unchecked(message, WITH_ADMIN);
  }
  const cause = leaky ? `An agent could bypass ${leaky.name}, and then a` : "A";
  const message =
    `${cause} pull request can merge into ${where} without being up to date, and outside a merge queue. ` +
    "Two approved ones can then land what neither showed, and a merged one can land again.";
  return problem(message, protect(exam));
}

async function examinePushes(
  exam: BranchExam,
  where: string,
  rules: BranchRules["rules"],
  checkGuards: Guard[],
): Promise<Finding | null> {
  for (const rule of rules.filter(stopsPushes)) {
    if (holdsAgents(await exam.guard(rule.ruleset_id), checkGuards)) return null;
  }
  const message = `No ruleset requires a pull request on ${where}, so an agent can push a commit that once passed the check straight to it.`;
  return warning(message, protect(exam));
}

function protect({ target }: BranchExam): string {
  return `Run \`countersign protect ${target}\`.`;
}

/** To merge past the check, someone has to bypass every guard. */
function examineBypass(exam: BranchExam, guards: Guard[], where: string, keyed: KeyedAccount[]): Finding {
  if (guards.some(({ bypass }) => bypass?.length === 0)) return ok(`Nobody can bypass the check on ${where}.`);
  const hidden = guards.find(({ bypass }) => bypass === undefined);
  if (hidden) return unchecked(`Only an admin can see who may bypass ${hidden.name} on ${where}.`, WITH_ADMIN);
  const lists = guards.map(({ name, bypass = [] }) => `${name} can be bypassed by ${bypass.map(describe).join(", ")}`);
  const message = `On ${where}, ${lists.join("; ")}.`;
  const holder = keyed.find((one) => guards.every(({ bypass }) => bypass?.some((actor) => takesIn(actor, one))));
  if (holder)
    return problem(`${message} So an agent with the token of ${holder.login} needs no signature.`, protect(exam));
  return guards.every(({ bypass }) => bypass?.some(couldBeAgent))
    ? problem(message, "An agent can be one of these. Take them off the bypass list, under the repository's Settings.")
    : warning(message, "Let no agent use their tokens, or allow no bypass, under the repository's Settings.");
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

const MAX_BRANCHES = 100;

/** Where the check is required although the policy's `branches` leaves the branch out, so that it never comes. */
export async function examineUngated({ github, appId }: BranchExam, layout: Layout): Promise<Finding[]> {
  const examples = (await readRulesets(github))
    .filter(({ rules }) => rules.some((rule) => requiresCheck(rule, appId)))
    .flatMap(({ conditions }) => conditions?.ref_name?.include ?? [])
    .filter((pattern) => pattern !== "~DEFAULT_BRANCH")
    .flatMap((pattern) => exampleNames(pattern === "~ALL" ? "*" : pattern.replace(/^refs\/heads\//, "")));
  const branches = [...futureBranches(examples, layout), ...layout.existing.filter((branch) => branch.protected)];
  const candidates = branches.filter(({ name }) => !isGated(name, layout));
  const findings: Finding[] = [];
  for (const branch of candidates.slice(0, MAX_BRANCHES)) {
    const { required } = await readBranchRules(github, branch);
    if (!required.some(({ app }) => app === null || app === appId)) continue;
    findings.push({
      status: branch.tip ? "problem" : "warning",
      message:
        `The check is required on ${describeBranch(branch)}, which the policy's \`branches\` leaves out. ` +
        `Pull requests into it get ${OTHER_BASE_CHECK} instead, and can never merge.`,
      fix: "Add it to `branches`, with the default branch, or take it off the targets of the rule that requires the check.",
    });
  }
  if (candidates.length <= MAX_BRANCHES) return findings;
  const more = `${candidates.length - MAX_BRANCHES} more protected branches that \`branches\` leaves out were not looked at.`;
  return [...findings, unchecked(more, "See under the repository's Settings that no rule requires the check on them.")];
}

/** A default branch that `branches` leaves out still holds the policy for those that it names. */
export async function examinePolicyBranch({ github, appId }: BranchExam, layout: Layout): Promise<Finding[]> {
  if (isGated(layout.defaultBranch, layout) || (await isPolicyGuarded(github, appId, layout.policy))) return [];
  const { keys } = layout.policy.approvers;
  const lacks = keys ? "does not require the check" : "requires neither the check nor a review";
  const message = `The policy is read from ${layout.defaultBranch}, which ${lacks}, so an agent can rewrite it.`;
  const fix = `Add ${layout.defaultBranch} to \`branches\` and run \`countersign protect\` again${keys ? "" : ", or require a review on it"}.`;
  return [warning(message, fix)];
}

import type { OwnersFault, OwnersSource, Requirement } from "../core/policy/approver.ts";
import { isTeam } from "../core/policy/codeowners.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { Decision } from "../core/thread/result.ts";
import type { Proposal } from "../core/thread/state.ts";
import { type NextStep, printReference } from "../core/verdict/next-step.ts";
import type { Shortfall } from "../core/verdict/verdict.ts";
import { code, count, exact, fence, linesWithin, list, paragraphs, some } from "./markdown.ts";

const EXCLUDED = { author: "the author", pushers: "those who pushed changes", requester: "whoever asked for the work" };

/** Logins by account id, for showing a pool. */
export type Names = ReadonlyMap<number, string>;

function renderPool({ pool, source }: Requirement, names: Names): string {
  // An admin stands in only where none of those named could approve.
  if (source.kind === "owners" && source.standIn) return `anyone with ${pool.permission} permission`;
  const users = pool.users.map((user) => {
    const login = typeof user === "string" ? user : names.get(user);
    return login ? code(login) : `account ${user}`;
  });
  const teams = pool.teams.map((team) => `team ${code(team)}`);
  const anyone = pool.permission ? [`anyone with ${pool.permission} permission`] : [];
  return list([...some([...users, ...teams], "others"), ...anyone], "disjunction");
}

function renderSource({ source }: Requirement): string {
  if (source.kind === "class") return `a ${source.class.toUpperCase()} proposal`;
  if (source.kind === "rule") return `the rule on ${list(some(source.paths.map(exact), "others"))}`;
  return `the code owners of ${exact(source.path)}${source.standIn ? `. ${renderStandIn(source.standIn)}` : ""}`;
}

/** Who can approve, and how many are still needed. */
export function renderNeeds(shortfalls: Shortfall[], policy: Policy, names: Names): string | null {
  if (shortfalls.length === 0) return null;
  const line = (shortfall: Shortfall): string => {
    const { approvals, given } = shortfall;
    const needed =
      given > 0
        ? `${count(approvals - given, "more approval")} (${given} of ${approvals} given)`
        : count(approvals, "approval");
    return `- ${needed} from ${renderPool(shortfall, names)}, for ${renderSource(shortfall)}`;
  };
  const excluded = policy.approvers.exclude.map((party) => EXCLUDED[party]);
  return paragraphs(
    "Still needed:",
    linesWithin(shortfalls, line, 8000, (left) => `And ${count(left, "more requirement")}.`),
    excluded.length > 0 &&
      `An approval does not count from ${list(excluded, "disjunction")}. Two of them, one an admin, together count as one.`,
  );
}

export function renderNextStep(
  decision: Decision,
  proposal: Proposal,
  { lines }: NextStep,
  names: Names,
): string | null {
  const { contract, assessment, verdict } = decision;
  if (lines.length === 0) return null;
  const overreach = assessment.overreach.length > 0;
  const open = verdict.reasons.flatMap((reason) => (reason.code === "obligation-open" ? [reason.obligation.id] : []));
  const waivers = [...new Set(open)].slice(0, 20).map((id) => `\`/waive ${id} ${printReference(proposal)}\``);
  return paragraphs(
    renderNeeds(verdict.shortfalls, contract.policy, names),
    (overreach || verdict.shortfalls.length > 0 || proposal.denials.length > 0) &&
      paragraphs(
        overreach ? "To allow what goes beyond the contract and approve, comment:" : "To approve, comment:",
        fence(lines),
      ),
    open.length > 0 && `An approver can let their word stand in for a proof: ${list(waivers, "disjunction")}.`,
  );
}

/** A clause that says what is wrong with a line of CODEOWNERS, or with one of its owners. */
export function renderOwnersFault(fault: OwnersFault): string {
  if (fault.why === "encoding") return "the text is not UTF-8";
  const text = code(fault.text);
  const team = isTeam(fault.text);
  return {
    pattern: `the pattern ${text} uses syntax that GitHub does not take there (\`!\`, \`[ ]\` or \`\\#\`)`,
    owner: `${text} is not \`@user\`, \`@organization/team\` or an e-mail address`,
    address: `an App cannot look up the address ${text}`,
    "too-large": `there are ${fault.text}`,
    unknown: team ? `the team ${text} does not exist in this repository's organization` : `there is no user ${text}`,
    "cannot-write": `${team ? "the team " : ""}${text} cannot write to this repository`,
    empty: `the team ${text} has no members`,
    "ruled-out": team ? `no member of the team ${text} may approve` : `${text} may not approve`,
  }[fault.why];
}

function renderStandIn({ line, faults }: NonNullable<OwnersSource["standIn"]>): string {
  const place = line === null ? "CODEOWNERS" : `line ${line} of CODEOWNERS`;
  return `An admin stands in for ${place}: ${faults.map(renderOwnersFault).join("; ")}.`;
}

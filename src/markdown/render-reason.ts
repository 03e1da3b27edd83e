import { SET_ASIDE_CAUSE } from "../core/crashes.ts";
import type { Disqualification, OwnersFault, OwnersSource, Requirement } from "../core/policy/approver.ts";
import { excludedBy } from "../core/policy/approver.ts";
import { isTeam } from "../core/policy/codeowners.ts";
import { layersOf } from "../core/policy/layers.ts";
import { POLICY_PATH, type Policy } from "../core/policy/policy.ts";
import type { Problem } from "../core/policy/problem.ts";
import type { Governance } from "../core/provenance/governance.ts";
import { PRINTED_DIGITS } from "../core/verdict/next-step.ts";
import type { Reason, ReasonCode, Sample, Shortfall } from "../core/verdict/verdict.ts";
import { code, count, exact, inWords, linesWithin, list, paragraphs, some, who } from "./markdown.ts";
import { renderObligation } from "./render-draft.ts";
import { renderOrigin } from "./render-origin.ts";

export const TITLES: Record<ReasonCode, string> = {
  authorized: "Approved",
  "not-governed": "Not an agent's pull request",
  "approval-needed": "Waiting for approval",
  "approval-expired": "The approval expired",
  "digest-mismatch": "Changed since it was approved",
  "revision-mismatch": "The contract changed since the approval",
  "session-mismatch": "The session ended since the approval",
  "obligation-open": "Waiting for proof",
  "no-criterion": "Goes beyond what was asked",
  "call-denied": "The policy forbids this call",
  "no-capability": "Beyond what this agent may do",
  "objective-inactive": "No objective in force",
  denied: "Denied",
  "policy-invalid": "The policy is invalid",
  "ambiguous-merge-base": "More than one merge base",
  "rebase-needed": "Needs a rebase",
  "shared-head": "Another pull request has this commit",
  "too-large": "Too large to check",
  "cannot-evaluate": "Could not be evaluated",
};

const UNCOUNTED: Record<Disqualification | "bare" | "unsigned", string> = {
  agent: "is an agent",
  permission: "no longer has the permission",
  author: "is the author",
  pusher: "pushed changes",
  requester: "asked for the work",
  unsigned: "has a key in the policy, and did not sign",
  bare: "did not name the digest of a CRITICAL proposal",
};

const INACTIVE = {
  suspended: "has changed since it was accepted. Accept its new draft, or comment `/objective` there for one",
  completed: "is complete. Accept it again, or open a new pull request under another",
  closed: "is closed. Reopen and accept it again, or open a new pull request",
  "not-named": "does not name every agent that worked on this. Accept it again with all of them",
};

function short(digest: string): string {
  return `\`${digest.slice(0, PRINTED_DIGITS)}\``;
}

function renderSample({ count: total, first }: Sample): string {
  const more = total > first.length ? [`${(total - first.length).toLocaleString("en-US")} more`] : [];
  return list([...first.map(exact), ...more]);
}

export function renderReasons(reasons: Reason[], pastLimit?: string): string {
  const line = (reason: Reason): string => `- \`${reason.code}\`: ${explainReason(reason, pastLimit)}`;
  return linesWithin(reasons, line, 20_000, (left) => `And ${left} more reasons.`);
}

export function renderProblems(problems: Problem[]): string {
  const line = ({ line, column, message }: Problem): string => `  - line ${line}, column ${column}: ${code(message)}`;
  return linesWithin(problems, line, 5000, (left) => `  And ${left} more.`);
}

/** `of` is what `TooLarge` counted. */
export function wayUnderLimit(of: string): string {
  if (/ in .*CODEOWNERS/.test(of))
    return "Mend that file in a pull request that changes nothing else, and have an admin approve it.";
  if (/^(comment|review)s$/.test(of)) return "Close this pull request, and open another.";
  if (/^commits$|commit messages/.test(of)) return "Squash the commits.";
  if (of.includes("one long path")) return "Shorten the path.";
  return "Split the pull request.";
}

/** `pastLimit` is the way out of `too-large`, for what is no pull request. */
export function explainReason(reason: Reason, pastLimit?: string): string {
  switch (reason.code) {
    case "authorized":
      return [
        reason.basis === "approval"
          ? `${reason.selfApproved ? "self-approved" : "approved"} by ${list(reason.by.map(who))}.`
          : `the policy asks for no approval of these changes, on the strength of a ${reason.basis}.`,
        ...(reason.paired
          ? [`${list(reason.paired.map(who))} could not approve alone, and counted as part of a pair.`]
          : []),
        ...reason.waived.map(({ obligation, by }) => `${who(by)} waived the obligation ${code(obligation)}.`),
      ].join(" ");
    case "obligation-open":
      return `${code(reason.obligation.id)}${renderOrigin(reason)} needs ${renderObligation(reason.obligation)} to succeed on this commit. ${describeResult(reason.result)}.`;
    case "no-criterion":
      if (reason.unasked)
        return `it works under no objective, so an approver has to allow ${renderSample(reason)}. HIGH or CRITICAL work needs that as well as an approval.`;
      return `nothing in the contract calls for ${renderSample(reason)}, and HIGH or CRITICAL work needs a criterion. An approval alone does not let it through. The agent can drop it, or an approver can \`/allow\` it.`;
    case "call-denied":
      return reason.unread
        ? `a part of this command cannot be read, and could be what the entry ${code(reason.entry)} of \`calls\`${renderOrigin(reason)} denies. Write it out, without variables, substitutions or piping into a shell.`
        : `the entry ${code(reason.entry)} of \`calls\`${renderOrigin(reason)} denies it. No approval lifts this: do without the call, or change the policy.`;
    case "no-capability": {
      const { agent, why } = reason;
      const cause =
        typeof why === "string"
          ? `has ${why === "expired" ? "expired" : "no uses left"}`
          : `leaves out ${renderSample(why)}`;
      return `the capability of ${code(agent)}${renderOrigin(reason)} ${cause}. No command lifts this: change the proposal, or that agent's \`may\` in the policy.`;
    }
    case "objective-inactive":
      return reason.why === "missing"
        ? `the policy requires an objective${renderOrigin(reason)}. Accept an issue for this agent with \`/objective\` and \`/accept\`. A pull request has to say that it closes that issue, and a dispatch, command or tool call is proposed on it. \`/accept\` cannot name an outsider, so close an outsider's pull request and have an agent open its commits.`
        : `this works under objective #${reason.issue}, which ${INACTIVE[reason.why]}.`;
    case "not-governed":
      return "no agent opened or reopened this pull request, pushed a change to it, changed its base or left a mark on it.";
    case "approval-needed":
      return [
        "a person has to approve these exact changes.",
        ...reason.uncounted.map(({ by, why }) => `The approval of ${who(by)}, who ${UNCOUNTED[why]}, does not count.`),
      ].join(" ");
    case "approval-expired":
      return `the approval of ${who(reason.by)} ran out at ${new Date(reason.at).toISOString().slice(0, 19)}Z.`;
    case "digest-mismatch":
      return `${who(reason.by)} approved ${short(reason.approved)}, and then the changes became ${reason.computed === null ? "ones that have no digest" : short(reason.computed)}. That approval is void for good.`;
    case "revision-mismatch":
      return `${who(reason.by)} approved under revision ${reason.approved}, and revision ${reason.current} is in force. A change to the policy, the objective or an \`/allow\` starts a new one.`;
    case "session-mismatch":
      return `${who(reason.by)} approved in an earlier session, which ended when this was closed or another agent took it over.`;
    case "denied":
      return `${who(reason.by)} denied this. It stays denied until they \`/approve\` or \`/revoke\`, or an admin revokes the denial.${quoted(reason.why)}`;
    case "policy-invalid":
      if (reason.proposed)
        return `merging this would put an invalid policy in force, which fails every governed proposal. Correct it here, and check it with \`countersign validate\`.\n${renderProblems(reason.problems)}`;
      if (reason.unguarded)
        return `the organization's policy is not obeyed, because anyone with write access could have written it: the default branch of its \`.github\` repository has to require this App's check or, if the policy has no keys, a review. An admin can read the file and then run ${code(`countersign protect ${reason.unguarded}`)}${reason.required ? "" : ", or give this repository a policy of its own"}. \`/countersign\` then reads it again.`;
      if (reason.required)
        return `the organization's required policy, \`${POLICY_PATH}\` in its \`.github\` repository, cannot be used. No change here gets round that: have it repaired there. \`/countersign\` then reads it again.\n${renderProblems(reason.problems)}`;
      return `\`${POLICY_PATH}\` ${reason.organization ? "in the organization's `.github` repository" : "on the default branch"} cannot be used. Repair it in a pull request that changes nothing else.\n${renderProblems(reason.problems)}`;
    case "ambiguous-merge-base":
      return "the branch and its base have more than one merge base, which can hide a change. Rebase the branch, or merge the base into it.";
    case "rebase-needed":
      return explainRebase(reason);
    case "shared-head":
      return `this commit is the head of ${list(reason.numbers.map((number) => `#${number}`))}. A check belongs to a commit, so it passes only when they all do. Close the others, or push a new commit to this one.`;
    case "too-large":
      return `there are more than ${reason.limit.toLocaleString("en-US")} ${reason.of}. ${pastLimit ?? wayUnderLimit(reason.of)}`;
    case "cannot-evaluate":
      if (reason.cause === SET_ASIDE_CAUSE)
        return `${code(reason.cause)}. The App has stopped trying. Push a smaller change, or comment \`/countersign\` for one more try.`;
      return `${code(reason.cause)}. The App tries again by itself; \`/countersign\` tries now.`;
  }
}

/** Someone's words under an item of a list. Each line is a span of its own, so a cut between lines leaves none open. */
function quoted(text: string): string {
  const lines = text.split("\n").flatMap((line) => line.trim() || []);
  const rest = (left: number): string => `  And ${count(left, "more line")}, which \`countersign status\` prints.`;
  return lines.length === 0 ? "" : `\n${linesWithin(lines, (line) => `  > ${code(line)}  `, 3000, rest)}`;
}

function describeResult(result: string | null): string {
  if (result === "deleted")
    return "A run of it that had not succeeded was deleted, so it takes a new commit or a waiver";
  return result === null ? "It has not run" : `Its result is ${code(result)}`;
}

export function renderGovernance(because: Governance): string {
  return inWords(because, "kind", {
    everyone: "the policy has said `govern: everyone` while it was open",
    policy: "it changes a policy that has keys",
    execution: "it asks to run something",
    author: ({ agent }) => `${who(agent)} opened it`,
    push: ({ agent }) => `${who(agent)} pushed to it`,
    retarget: ({ agent }) => `${who(agent)} changed its base`,
    reopen: ({ agent }) => `${who(agent)} reopened it`,
    app: ({ agent }) => `an app, ${who(agent)}, opened it for a person`,
    "pushed-elsewhere": ({ commit, agent }) => `commit \`${commit.slice(0, 12)}\` comes from a push by ${who(agent)}`,
    outsider: ({ account }) =>
      `it comes from ${account ? who(account) : "a deleted account"}, who has no write permission`,
    commit: ({ commit }) => `commit \`${commit.slice(0, 12)}\` names an agent`,
    branch: ({ branch }) => `its branch ${exact(branch)} is named like an agent's`,
    "unattributed-push": "GitHub does not say who made one of its pushes",
  });
}

function explainRebase({ cause, path }: Extract<Reason, { code: "rebase-needed" }>): string {
  const where = path === null ? "these changes" : exact(path);
  switch (cause) {
    case "moved":
      return `the base branch has moved or removed files, or edited one that this removes, so git could land ${where} somewhere else. Rebase or update the branch.`;
    case "hidden":
      return `a commit of this branch makes a change to ${where}, a CRITICAL path, that the digest does not show, and merging would put that commit on the base branch. Squash the branch into one commit, which keeps the digest. A plain rebase is not enough.`;
    case "dropped":
      return `the base branch has had the same patch as one of these commits. A rebase merge may drop that commit, and would then land ${where} differently from the digest. Merge the base branch into this one, or squash it into one commit.`;
    case "merge-commit":
    case "unverified": {
      if (path === null)
        return "the App could not work out what the commits would land one by one, because they or the base branch's are too many, too large or too much alike. Squash the branch into one commit, which keeps the digest.";
      const doubt = cause === "merge-commit" ? "would" : "might";
      return `this repository allows rebase merges, which replay the commits one by one, drop merge commits and ${doubt} land ${where} differently from the digest. Rebase or squash the branch.`;
    }
  }
}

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

function renderSource(requirement: Requirement): string {
  const { source } = requirement;
  const origin = renderOrigin(requirement);
  if (source.kind === "class") return `a ${source.class.toUpperCase()} proposal${origin}`;
  if (source.kind === "call") return `the entry ${code(source.id)} of \`calls\`${origin}`;
  if (source.kind === "rule") return `the rule on ${list(some(source.paths.map(exact), "others"))}${origin}`;
  return `the code owners of ${exact(source.path)}${origin}${source.standIn ? `. ${renderStandIn(source.standIn)}` : ""}`;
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
  const excluded = excludedBy(policy).map((party) => EXCLUDED[party]);
  const unless = layersOf(policy).every(({ approvers: { self, exclude } }) => self === "signed" || exclude.length === 0)
    ? ", unless it is signed with their key"
    : "";
  return paragraphs(
    "Still needed:",
    linesWithin(shortfalls, line, 8000, (left) => `And ${count(left, "more requirement")}.`),
    excluded.length > 0 &&
      `An approval does not count from ${list(excluded, "disjunction")}${unless}. Two of them, one an admin, together count as one.`,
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

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CORE_FAULTS } from "./core/core-faults.ts";
import type { Feature } from "./histories/history.ts";

/** One wrong line, as a change to the built code. `feature` is what a history is most likely to show it with. */
export interface Fault {
  right: string;
  wrong: string;
  feature: Feature;
}

/** The product has no switch for any of them. */
export const PLANTED_FAULTS: Record<string, Fault> = {
  "no-digest": {
    right: "now.digest === null || !sameDigest(binding.digest, now.digest)",
    wrong: "now.digest === null",
    feature: "files",
  },
  "no-revision": { right: "binding.revision !== now.revision", wrong: "false", feature: "policies" },
  "idle-entry-voids": { right: "found.includes(true)", wrong: "true", feature: "policies" },
  "no-session": { right: 'found.push({ code: "session-mismatch" });', wrong: "return found;", feature: "retargets" },
  "rights-not-rechecked": {
    right: "context.rights(approval.by, [...assessment.requirements, ...owners])",
    wrong: '{ role: "write", teams: [] }',
    feature: "rights",
  },
  "dispatch-resent": {
    right: "await github.sendDispatch(action)",
    wrong: "await github.sendDispatch(action).catch(() => github.sendDispatch(action))",
    feature: "dispatches",
  },
  "sibling-ignored": { right: "contenders(live)", wrong: "contenders(live.slice(0, 1))", feature: "twins" },
  "outsider-passes": { right: 'return policy.outsiders !== "pass";', wrong: "return false;", feature: "forks" },
  "private-fork-passes": { right: "if (fork === null)", wrong: "if (false)", feature: "forks" },
  "outsider-holds-back": { right: "if (!own?.outsider)", wrong: "if (true)", feature: "forks" },
  "push-elsewhere-forgotten": { right: "if (push.by && foreign)", wrong: "if (false)", feature: "bots" },
  "update-counts-as-work": {
    right: "({ by, update }) => (update ? null : by)",
    wrong: "({ by }) => by",
    feature: "bots",
  },
  "retarget-governs-nothing": {
    right: "const traces = redirectors.map(",
    wrong: "const traces = [].map(",
    feature: "retargets",
  },
  "stale-branch-merges": {
    right: "strict_required_status_checks_policy: strict,",
    wrong: "strict_required_status_checks_policy: false,",
    feature: "commits",
  },
  "hidden-commits-pass": {
    right: 'hidden === null ? moved : rebase("hidden", hidden)',
    wrong: "moved",
    feature: "commits",
  },
  "rebase-not-replayed": { right: "obstacle || !rebaseMergeAllowed", wrong: "true", feature: "commits" },
  "requested-changes-ignored": {
    right: "return withdraw(order);",
    wrong: "return comment.implied ? null : withdraw(order);",
    feature: "reviews",
  },
  "pusher-cannot-deny": {
    right: '(!ruledOut || command.name === "waive")',
    wrong: '(!ruledOut || command.name === "waive" || command.name === "deny")',
    feature: "pushes",
  },
  "review-body-grants": { right: "approvers.reviews === true ||", wrong: "true ||", feature: "reviews" },
  "bare-approve-guesses": {
    right: "command.reference === null && t.pending.length > 0",
    wrong: "false",
    feature: "dispatches in a pull request",
  },
  "malformed-owners-dropped": {
    right: 'key === "" || sets.has(key)',
    wrong: 'line.fault || key === "" || sets.has(key)',
    feature: "code owners",
  },
  "dispatch-denial-hits-merge": {
    right: "const named = prefix ? findNamed(t, prefix) : null;",
    wrong: "const named = prefix && !t.context.pullRequest?.atMerge ? findNamed(t, prefix) : null;",
    feature: "dispatches in a pull request",
  },
  "denier-cannot-revoke": { right: "!(own && holds) && ", wrong: "", feature: "rights" },
  "bypass-not-recorded": { right: "authorized || !required", wrong: "true", feature: "tampering" },
  "unread-no-harmless": { right: "HARMLESS.includes(name)", wrong: "true", feature: "limits" },
  "no-reserve": { right: 'isWithdrawal(check, published) ? "withdrawal" : "work"', wrong: '"work"', feature: "limits" },
  "set-aside-stays-green": {
    right: "return shutPullRequest(ports, { number: job.number, head }, error);",
    wrong: "return [];",
    feature: "deaths",
  },
  "every-approval-repeats": {
    right: "approval.repeats === true && stands(approval)",
    wrong: "stands(approval)",
    feature: "calls",
  },
  "waiting-call-fails": {
    right: '=== "ended" ? "neutral" : null',
    wrong: '=== "ended" ? "neutral" : conclusion',
    feature: "calls",
  },
  "key-holder-passes": {
    right: "isAgentsAccount(account, policy) || hasKey(account, policy)",
    wrong: "isAgentsAccount(account, policy)",
    feature: "keys",
  },
  "nonce-serves-again": { right: "nonces.includes(nonce) || moment(nonce) > 0", wrong: "false", feature: "keys" },
  "late-no-ignored": { right: "use.unweighed.splice(0)", wrong: "[]", feature: "dispatches" },
};

/** The one source file, relative to `src`, that has this fault's line. It throws if there is none, or several. */
export function findLine(src: string, name: string): string {
  const { right } = (PLANTED_FAULTS[name] ?? CORE_FAULTS[name]) as Fault;
  const places = readdirSync(src, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts") && !file.startsWith("sandbox"))
    .flatMap((file) =>
      readFileSync(join(src, file), "utf8")
        .split(right)
        .slice(1)
        .map(() => file),
    );
  if (places.length !== 1)
    throw new Error(
      `The source has \`${right}\` ${places.length} times, not once. Update ${name} in planted-faults.ts.`,
    );
  return places[0] as string;
}

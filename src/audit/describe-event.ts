import { type Action, isWithheld, nameOf } from "../core/action/action.ts";
import { type Change, pathBytes } from "../core/action/pull-request-action.ts";
import { UserError } from "../core/errors.ts";
import type { Account, Digest } from "../core/ids.ts";
import type { EventOf, LedgerEvent } from "../core/ledger/events.ts";
import { printable } from "../core/printable.ts";
import type { Repository } from "../core/repository.ts";
import type { Fate } from "../core/thread/state.ts";
import type { Binding, Mismatch } from "../core/verdict/binding.ts";
import { count, inWords, type Wording } from "../markdown/markdown.ts";
import { describeOutcome } from "../markdown/render-call.ts";
import { TITLES } from "../markdown/render-reason.ts";
import { loadDocument } from "../store/ledger/documents.ts";
import { readHistory, subjectsOfThread } from "../store/ledger/ledger.ts";
import type { Db } from "../store/tables.ts";

const who = (account: Account | null): string => account?.login ?? "An unknown account";
const short = (digest: string | null): string => digest?.slice(0, 16) ?? "unknown";
const abbreviate = (commit: string): string => commit.slice(0, 7);
const bound = ({ digest, revision }: Binding): string => `digest ${short(digest)} at revision ${revision}`;

const ENDINGS: Record<EventOf<"session-ended">["cause"], string> = {
  closed: "it was closed",
  merged: "it was merged",
  reopened: "it was closed and reopened",
  "taken-over": "another agent took over",
  executed: "its one use was taken",
  released: "it is no longer governed",
};

const FATES: Wording<Fate, "kind"> = {
  started: ({ run }) => `It ran as run ${run}.`,
  admitted: ({ run }) => `The gate let run ${run} go on.`,
  "handed-over": () => "The process that proposed it was told to go ahead.",
  drifted: ({ run, commit }) =>
    `Run ${run} started at another commit, ${abbreviate(commit)}, and the App asked to cancel it.`,
  unapproved: ({ run }) => `It ran without approval as run ${run}.`,
  "not-started": () => "No run came of the dispatch.",
  rejected: ({ message }) => `It could not be dispatched: ${message}`,
  redacted: () => "It ended, because its arguments were redacted.",
  closed: () => "It ended with its thread.",
};

const CAUSES: Wording<EventOf<"governed">["because"], "kind"> = {
  everyone: () => "the policy governs everyone",
  execution: () => "it asks to run something",
  author: ({ agent }) => `${agent.login} opened it`,
  push: ({ agent }) => `${agent.login} pushed to it`,
  retarget: ({ agent }) => `${agent.login} changed its base`,
  reopen: ({ agent }) => `${agent.login} reopened it`,
  app: ({ agent }) => `the app ${agent.login} opened it for a person`,
  "pushed-elsewhere": ({ commit, agent }) => `commit ${abbreviate(commit)} comes from a push by ${agent.login}`,
  outsider: ({ account }) => `it comes from ${account?.login ?? "a deleted account"}, who has no write permission`,
  commit: ({ commit }) => `commit ${abbreviate(commit)} names an agent`,
  branch: ({ branch }) => `its branch ${branch} is named like an agent's`,
  policy: () => "it changes a policy that has keys",
  "unattributed-push": () => "GitHub did not say who made one of its pushes",
};

const RULED_OUT = " They are ruled out, so it counts only as one of a pair that includes an admin.";

const SENTENCES: { [T in LedgerEvent["type"]]: (event: EventOf<T>) => string } = {
  governed: ({ because }) => `It came under the gate because ${inWords(because, "kind", CAUSES)}.`,
  released: () => "It left the gate, because the policy now lets through those who had brought it under.",
  "session-started": ({ agent }) => `A session started${agent ? ` for ${agent.login}` : ""}.`,
  "session-ended": ({ cause }) => `The session ended: ${ENDINGS[cause]}.`,
  revised: ({ revision }) => `Revision ${revision} of the contract came into force.`,
  restated: () => "The policy was edited in nothing that bears on it, so its revision goes on.",
  pushed: ({ by, head, digest }) => `${who(by)} pushed ${abbreviate(head)}, with digest ${short(digest)}.`,
  approved: ({ by, binding, comment, ruledOut, allows, repeats }) =>
    `${by.login} ${allows ? "allowed and " : ""}approved ${bound(binding)}${repeats ? " for the agent's session" : ""}${comment.startsWith("button/") ? ", with the button" : comment.endsWith("/approved") ? ", with GitHub's Approve" : ""}.${ruledOut ? RULED_OUT : ""}`,
  waived: ({ by, binding, obligation }) => `${by.login} waived the obligation ${obligation} for ${bound(binding)}.`,
  "carried-over": ({ by, from, to }) =>
    `The approval by ${by.login} was carried from digest ${short(from.digest)} to ${short(to.digest)}, its clean merge onto a newer base.`,
  allowed: ({ by, patterns }) => `${by.login} allowed ${patterns.join(" ")}.`,
  "allowance-retracted": ({ by }) =>
    `An /allow by ${by.login} lapsed: its comment was edited or deleted, or their keys changed.`,
  "objective-accepted": ({ by, draft, agents }) =>
    `${by.login} accepted draft ${short(draft)} for ${agents.map(who).join(", ")}.`,
  "objective-ended": ({ by, status }) => `The objective was ${status}${by ? ` by ${by.login}` : ""}.`,
  "approval-lost": ({ by, mismatches }) =>
    `The approval by ${by.login} was lost: ${mismatches.map(describeMismatch).join("; ")}.`,
  "approval-retracted": ({ by }) => `The approval by ${by.login} lapsed: its comment was edited or deleted.`,
  denied: ({ by, why }) => `${by.login} denied it${why ? `: "${why}"` : "."}`,
  revoked: ({ by, of }) => `${by.login} revoked ${by.id === of.id ? "their own answer" : `the answer of ${of.login}`}.`,
  refused: ({ by, command, cause }) => `A /${command} by ${by.login} was refused (${cause}).`,
  proposed: ({ by, digest }) => `${by.login} asked to run digest ${short(digest)}.`,
  claimed: ({ binding }) => `A use of ${bound(binding)} was claimed.`,
  repeatable: () => "The caller was given its claim, and may repeat the call.",
  reported: ({ by, outcome }) => `${by.login} says that it ${describeOutcome(outcome)}. Nothing confirms that.`,
  signed: ({ by, statement }) =>
    `${by.login} signed ${statement.commands.map((line) => line.split(" ")[0]).join(", ")}.`,
  "claim-returned": ({ cause }) =>
    `The claim was returned unused, because ${cause === "moved" ? "the ref had moved" : "it could not be sent in time"}.`,
  dispatching: ({ digest }) => `The App sent the dispatch of digest ${short(digest)}.`,
  concluded: ({ fate }) => inWords<Fate, "kind">(fate, "kind", FATES),
  "run-refused": ({ run, attempt, cause }) => `Attempt ${attempt} of run ${run} was refused at its gate. ${cause}`,
  "run-vanished": ({ run }) => `GitHub announced run ${run} and then denied knowing it.`,
  bypassed: describeBypass,
  noted: describeNoted,
  merged: ({ by, commit, method, binding, authorized, required }) => {
    const how = `${who(by)} merged it as ${abbreviate(commit)} (${method})`;
    if (authorized && binding) return `${how}, on the authority of ${bound(binding)}.`;
    return `${how} without authority${required ? "" : ", into a branch that needs none"}.`;
  },
  decided: ({ head, facts, verdict: { reasons } }) => {
    const titles = new Set(reasons.map(({ code }) => `${TITLES[code]} (${code})`));
    return `Verdict on ${abbreviate(head)}${facts.digest ? `, digest ${short(facts.digest)}` : ""}: ${[...titles].join("; ")}.`;
  },
  "group-decided": ({ head, members, conclusion }) =>
    `The merge group ${abbreviate(head)} of ${members.map(({ number }) => `#${number}`).join(", ")} got ${conclusion}.`,
  unevaluated: ({ head, cause }) => `${abbreviate(head)} could not be evaluated, so the gate was shut. ${cause}.`,
  redacted: ({ digest, outline, proposals }) =>
    `The arguments of ${outline.name} were redacted and are withheld: digest ${digest}${proposals.map((id) => `, ${nameSubject(id)}`).join("")}.`,
};

/** One plain sentence. It can hold anyone's text, which the caller has to make safe to show. */
export function describeEvent(event: LedgerEvent): string {
  const sentence = SENTENCES[event.type] as ((event: LedgerEvent) => string) | undefined;
  return sentence?.(event) ?? `An event that this version does not know: ${event.type}.`;
}

function describeMismatch(mismatch: Mismatch): string {
  if (mismatch.code === "session-mismatch") return "its session had ended";
  return mismatch.code === "digest-mismatch"
    ? `the digest changed from ${short(mismatch.approved)} to ${short(mismatch.computed)}`
    : `the contract changed from revision ${mismatch.approved} to ${mismatch.current}`;
}

function describeBypass(event: EventOf<"bypassed">): string {
  if (event.how === "dispatch")
    return `Bypass: ${who(event.by)} started run ${event.run} without approval. It was ${event.cancelled ? "" : "not "}cancelled.`;
  const opening = `${event.observed ? "Bypass in observe mode" : "Bypass"}: ${who(event.by)}`;
  if (event.how === "push") return `${opening} ${describePush(event)}.`;
  const reasons = event.reasons.join(", ");
  if (event.how === "merge") return `${opening} merged ${abbreviate(event.commit)} past the verdict ${reasons}.`;
  const { commit, run, binding, withdrawals } = event;
  const act = commit ? `merged ${abbreviate(commit)}` : `ran ${bound(binding)}${run ? ` as run ${run}` : ""}`;
  const by = withdrawals.map((one) => one.by.login).join(", ");
  return `${opening} ${act} after its authority was withdrawn${by && ` by ${by}`} (${reasons}). The App learned that later.`;
}

function describePush({ forced, after, branch }: Extract<LedgerEvent, { how: "push" }>): string {
  return `${forced ? "force-pushed" : "pushed"} ${abbreviate(after)} straight to ${branch}`;
}

function describeNoted(event: EventOf<"noted">): string {
  const { login } = event.by;
  if (event.how === "merge") return `${login}, an agent, merged it while it was not governed.`;
  if (event.how === "dispatch" && !event.by.bot)
    return `${login} ran the approved run ${event.run} of ${event.workflow} again, after it had failed.`;
  const act =
    event.how === "dispatch"
      ? `started run ${event.run} of ${event.workflow}, with digest ${short(event.digest)}`
      : describePush(event);
  return `${login}, a bot that is no known agent, ${act}.`;
}

/** What people call the thing that a ledger entry is about. */
export function nameSubject(subject: string): string {
  const [, kind, id = "", position] = subject.split("/");
  if (kind === "pull") return `pull request #${id}`;
  if (kind === "objective") return `objective #${id}`;
  if (kind === "execution") return `proposal ${position} in #${id}`;
  if (kind === "redactions") return "a redaction";
  if (kind === "group") return `merge group ${id.slice(0, 7)}`;
  if (kind === "push") return `push of ${id.slice(-40, -33)}`;
  return `${kind} ${id}`;
}

const PATHS_NAMED = 3;
const OPENINGS = { workflow_dispatch: "Dispatch of", command: "Command", tool: "Call of" };

export function namePaths(changes: Change[]): string {
  const paths = changes.slice(0, PATHS_NAMED).map((change) => pathBytes(change).toString());
  return [...paths, ...(changes.length > PATHS_NAMED ? ["…"] : [])].join(", ");
}

/** One line on what was proposed. It can hold anyone's text, which the caller has to make safe to show. */
export function describeAction(action: Action): string {
  if (action.kind === "pull_request") {
    const { changes, base } = action;
    const named = namePaths(changes);
    return `${count(changes.length, "change")} into ${base.replace("refs/heads/", "")}${named && `: ${named}`}`;
  }
  const call = `${OPENINGS[action.kind]} ${nameOf(action)}`;
  if (isWithheld(action)) return `${call}, with its arguments withheld`;
  if (action.kind === "tool") return call;
  if (action.kind === "command") return [call, ...action.argv.slice(1)].join(" ");
  const inputs = Object.entries(action.inputs).map(([name, value]) => ` ${name}=${value}`);
  return `${call} at ${action.ref.replace(/^refs\/\w+\//, "")}${inputs.join("")}`;
}

/** All that the ledger says of a pull request or an issue, and of what was proposed there, as lines for a terminal. */
export async function tellStory(db: Db, { id, owner, name }: Repository, number: number): Promise<string[]> {
  const lines: string[] = [];
  for (const subject of await subjectsOfThread(db, id, number)) {
    const told: string[] = [];
    let digest: Digest | null = null;
    for (const { seq, at, event } of await readHistory(db, subject)) {
      if (event.type === "decided") digest = event.facts.digest;
      told.push(`  ${at.slice(0, 19).replace("T", " ")}  ${String(seq).padStart(5)}  ${describeEvent(event)}`);
    }
    if (told.length === 0) continue;
    const action = digest ? `. ${describeAction(await loadDocument<Action>(db, digest))}` : "";
    lines.push("", `${owner}/${name}, ${nameSubject(subject)}${action}`, `  ${"Time (UTC)".padEnd(19)}  Entry`);
    for (const line of told) lines.push(line);
  }
  if (lines.length === 0) throw new UserError(`The ledger of ${owner}/${name} says nothing of #${number}.`);
  return lines.slice(1).map(printable);
}

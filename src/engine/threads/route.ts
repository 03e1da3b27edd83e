import { digest, sameDigest } from "../../core/digest.ts";
import type { Account, Digest } from "../../core/ids.ts";
import { hasRole } from "../../core/policy/approver.ts";
import type { AnsweringCommand, Command, ProposingCommand, Refusal } from "../../core/thread/command.ts";
import { claim, conclude, type Execution, type Proposing } from "../../core/thread/execution.ts";
import { passedThrough } from "../../core/thread/proposal.ts";
import { matchCall } from "../../core/verdict/assess.ts";
import { hasCommit } from "../../github/objects.ts";
import { MAX_ARGUMENT_BYTES, renderArguments } from "../../markdown/render-arguments.ts";
import { ON_ITS_WAY, renderChoices } from "../../markdown/render-execution.ts";
import { sealWith } from "../../secrets/seal.ts";
import { commandWithoutSecrets } from "../../secrets/withhold-secrets.ts";
import { readDispatchAction } from "../runs/read-dispatch-action.ts";
import type { Heard } from "./conversation.ts";
import type { Docket } from "./docket.ts";
import type { Listener, Result } from "./hear.ts";
import { judge } from "./settle.ts";

const MAX_REQUESTS = 20;

/**
 * Sends each command to the proposals that it means, since several can share a thread. `thread` hears what is for the
 * pull request or the issue itself, and `threadDigests` are those that the pull request has had.
 */
export function route(
  docket: Docket,
  thread: Listener<AnsweringCommand>,
  threadDigests: () => (Digest | null)[],
): Listener {
  const seal = (value: string): string => sealWith(docket.pass.gate.key.read())(value);
  return async (typed, heard) => {
    // A comment that no delivery told of has not been through the intake.
    const command = await commandWithoutSecrets(typed, seal);
    // Whoever may propose is told what is wrong with a proposal, though they could not answer one.
    if (command.name === "malformed" && ["dispatch", "countersign"].includes(command.command))
      return { refusal: { cause: "malformed", problem: command.problem } };
    if (command.name === "dispatch" || command.name === "propose" || command.name === "claim") {
      return { refusal: await take(docket, command, heard) };
    }
    if (command.name === "approve" && command.reference === null && docket.pending.length > 0)
      return refuseBare(docket, thread, heard);
    const prefix = command.name === "allow" ? prefixAfter(command, heard.comment.commands) : prefixIn(command);
    const named = prefix ? findNamed(docket, prefix) : null;
    if (named) {
      const twins = new Set(
        [...docket.all.flatMap(({ digests }) => digests), ...threadDigests()].filter((one) =>
          one?.startsWith(prefix as string),
        ),
      );
      if (twins.size > 1) return { refusal: { cause: "ambiguous" } };
      return hears(named, command) ? put(docket, named, command, heard) : { refusal: { cause: "spent" } };
    }
    const results = [await thread(command, heard)];
    const idle = isIdle(results[0] as Result);
    const meant = docket.all.filter(
      (execution) =>
        hears(execution, command) && concerns(command, execution, idle && !(command.name === "allow" && prefix)),
    );
    if (idle && meant.length > 0) results.pop();
    for (const execution of meant) results.push(await put(docket, execution, command, heard));
    const obeyed = results.filter(({ refusal }) => !refusal);
    return obeyed.find(({ reply }) => reply) ?? obeyed[0] ?? (results.at(-1) as Result);
  };
}

/** With an execution waiting, a bare `/approve` is never enough: an execution is CRITICAL, and anything else is a guess. */
async function refuseBare(docket: Docket, thread: Listener<AnsweringCommand>, heard: Heard): Promise<Result> {
  const own = await thread({ name: "approve", reference: null, contested: true }, heard);
  const results: (Result & { execution: Execution | null })[] = isIdle(own) ? [] : [{ ...own, execution: null }];
  const contested = results.length + docket.pending.length > 1;
  for (const execution of docket.pending) {
    results.push({
      ...(await put(docket, execution, { name: "approve", reference: null, contested }, heard)),
      execution,
    });
  }
  const open = results.filter(({ refusal }) => refusal?.cause === "several");
  if (open.length === 0) return results.at(-1) as Result;
  const choices = [];
  for (const { execution, lines } of open) choices.push({ execution, lines: (await lines?.()) ?? [] });
  return { refusal: { cause: "several" }, reply: renderChoices(choices) };
}

/** Whether the answer of the pull request or the issue says that it has no proposal of its own. */
function isIdle({ refusal }: Result): boolean {
  return ["no-proposal", "not-governed", "closed"].includes(refusal?.cause ?? "");
}

/** A claim can come back unsent, and what closing the thread ended can be asked for again, so people can still say no. */
function hears({ stage, fate }: Execution, { name }: AnsweringCommand): boolean {
  const mayReturn = stage === "claimed" || (stage === "ended" && fate?.kind === "closed");
  return stage === "pending" || (mayReturn && (name === "deny" || name === "revoke"));
}

async function put(docket: Docket, execution: Execution, command: AnsweringCommand, heard: Heard): Promise<Result> {
  const result = await (await docket.caseOf(execution)).obey(command, heard);
  if (result.refusal || execution.stage !== "claimed") return result;
  // The verdict that it was claimed on no longer stands, which keeps it from being sent.
  execution.decided = null;
  return { ...result, reply: ON_ITS_WAY };
}

function prefixIn(command: ProposingCommand | AnsweringCommand): string | null {
  if (command.name === "approve" || command.name === "waive") return command.reference?.prefix ?? null;
  return command.name === "deny" ? (/^[0-9a-f]{12,64}\b/.exec(command.why.toLowerCase())?.[0] ?? null) : null;
}

/** An `/allow` goes with the next line that names a digest, as in the blocks that the App prints, or else with the last. */
function prefixAfter(allow: Command, commands: Command[]): string | null {
  const prefixes = commands.map(prefixIn);
  return prefixes.slice(commands.indexOf(allow)).find(Boolean) ?? prefixes.findLast(Boolean) ?? null;
}

/** A proposal that is pending with this digest comes before one that only had it once. */
function findNamed({ all, pending }: Docket, prefix: string): Execution | null {
  const has = ({ digest }: Execution): boolean => digest?.startsWith(prefix) ?? false;
  return (
    pending.find(has) ??
    all.find(has) ??
    all.find(({ digests }) => digests.some((one) => one?.startsWith(prefix))) ??
    null
  );
}

/** Whether a command that names no digest is for this execution. `idle` says that the thread has no proposal of its own. */
function concerns(command: AnsweringCommand, { name }: Execution, idle: boolean): boolean {
  if (command.name === "deny" || command.name === "revoke") return true;
  if (command.name === "allow") return idle ? matchCall(command.patterns, name, name) : command.patterns.includes(name);
  // These are refused, with the lines that would work.
  return idle && (command.name === "approve" || command.name === "waive" || command.name === "malformed");
}

async function take(docket: Docket, command: ProposingCommand, { comment, rewritten }: Heard): Promise<Refusal | null> {
  if (rewritten) return { cause: "edited" };
  const { by } = comment;
  // The permission API knows nothing of an app's bot, which can comment only where it was installed with write access.
  if (!by.bot && !hasRole(await docket.pass.people.rights(by), "write")) return { cause: "write" };
  if (command.name === "claim") return takeClaim(docket, command, by);
  const proposing = await readProposing(docket, command, by);
  if ("problem" in proposing) return { cause: "cannot-propose", problem: proposing.problem };
  const one = await docket.propose(proposing);
  if ("cause" in one) return one;
  if (command.name === "propose")
    one.proposal.requests = [...one.proposal.requests, command.nonce].slice(-MAX_REQUESTS);
  return null;
}

async function readProposing(
  { pass, thread }: Docket,
  command: Exclude<ProposingCommand, { name: "claim" }>,
  by: Account,
): Promise<Proposing | { problem: string }> {
  const { gate } = pass;
  if (command.name === "dispatch") {
    const reading = await readDispatchAction(gate, command.request, thread.defaultBranch);
    if ("problem" in reading) return reading;
    const { action } = reading;
    const request = { ...command.request, ref: action.ref, inputs: reading.stated };
    return { action, digest: digest(action), commit: action.commit, by, executor: { kind: "app", request } };
  }
  const { action, commit } = command;
  if (action.kind === "command" && action.commit !== commit)
    return { problem: "the line and the action name different commits" };
  if (Buffer.byteLength(renderArguments(action)) > MAX_ARGUMENT_BYTES)
    return { problem: "the arguments are too long to be shown whole" };
  if (!(await hasCommit(gate.github, commit)))
    return { problem: `the repository has no commit ${commit}; push it first` };
  return { action, digest: digest(action), commit, by, executor: { kind: "client" } };
}

/** The proposer has computed the digest again, and asks for the one use. */
async function takeClaim(
  docket: Docket,
  { nonce, reference, computed }: Extract<ProposingCommand, { name: "claim" }>,
  by: Account,
): Promise<Refusal | null> {
  const execution = findNamed(docket, reference.prefix);
  if (!execution) return { cause: "unknown-digest" };
  if (execution.stage !== "pending") return { cause: "spent" };
  if (execution.author?.id !== by.id || !execution.requests.includes(nonce)) return { cause: "not-yours" };
  const one = await docket.caseOf(execution);
  if (!sameDigest(computed, execution.digest as Digest)) {
    const digests = [...execution.digests];
    passedThrough(execution, computed, Number.POSITIVE_INFINITY, one.record);
    execution.digests = digests;
    return { cause: "stale-digest" };
  }
  if (reference.revision !== execution.revision) return { cause: "stale-revision" };
  if ((await judge(one)).verdict.outcome !== "success") return { cause: "unauthorized" };
  claim(execution, `client/${nonce}`, one.record);
  one.takeUses();
  execution.claim = nonce;
  conclude(execution, { kind: "handed-over" }, one.record);
  return null;
}

/** Whoever has a key in the policy lets things through only by signature, since an agent may hold their token. */

import type { Account } from "../ids.ts";
import { hasKey, keysOf } from "../policy/agents.ts";
import { withObserving } from "../policy/layers.ts";
import type { Policy } from "../policy/policy.ts";
import { SIGNATURE_MINUTES, type Signed, type Statement, verifySigned } from "../signature/statement.ts";
import type { Comment, Refusal, SignatureFault } from "./command.ts";
import { outlasts } from "./reference.ts";
import { lastNo, objectiveId } from "./state.ts";
import type { Transition } from "./transition.ts";

/** How far a signer's clock may be ahead of GitHub's. */
const AHEAD = 60_000;

/**
 * The comment with what its signature is good for. One that is good counts as written when it was signed, so whatever
 * was said since comes after it, in whatever order the two are heard.
 */
export function withSignatureWeighed(t: Transition, { signature, ...comment }: Comment): Comment {
  if (!signature) return comment;
  const policy = signature === "unreadable" ? withObserving(t.context.policy) : policyOf(t, signature.statement);
  if (!hasKey(comment.by, policy)) return comment;
  const weighed = signature === "unreadable" ? signature : weigh(t, comment, signature, policy);
  if (typeof weighed === "string") return { ...comment, signatureFault: weighed };
  return { ...comment, ...weighed };
}

/** The policy whose keys count for what a statement names. */
function policyOf(t: Transition, { session }: Statement): Policy {
  const { pullRequest, executions } = t.thread;
  const named = executions.find((one) => session !== null && one.session === session) ?? pullRequest;
  return named ? t.policyFor(named) : withObserving(t.context.policy);
}

function weigh(
  t: Transition,
  comment: Comment,
  signed: Signed,
  policy: Policy,
): SignatureFault | Pick<Comment, "signed" | "at"> {
  const { moment, remember } = t.context;
  const { statement } = signed;
  const { repository, number, nonces = [] } = t.thread;
  const { by, key } = comment;
  const verified = remember(`signature ${key}`, () => verifySigned(signed, keysOf(by, policy)));
  if ("fault" in verified) return verified.fault;
  if (statement.repository !== repository || statement.thread !== number) return "elsewhere";
  const nonce = `nonce/${repository}/${number}/${by.id}/${statement.nonce}` as const;
  if (nonces.includes(nonce) || moment(nonce) > 0) return "used";
  t.set({ nonces: [...nonces, nonce] });
  t.effects.push({ kind: "spend", nonce });
  const time = statement.time * 1000;
  if (time > comment.at + AHEAD || comment.at > time + SIGNATURE_MINUTES * 60_000) return "untimely";
  if (time <= moment("last-restore")) return "restored";
  const at = Math.min(time, comment.at);
  const subject = subjectOf(t, statement, by);
  if (!subject) return "stale";
  if (at <= subject.lastNo) return "superseded";
  t.record(subject, { type: "signed", by, comment: key, ...signed });
  return { at, signed: { for: subject.name, key: verified.key } };
}

/** The proposal or the draft that a statement names, and when its signer last said no to it. */
function subjectOf(
  t: Transition,
  statement: Statement,
  by: Account,
): { id: string; name: string; lastNo: number } | null {
  const { digest, session, revision } = statement;
  const { repository, number, pullRequest, objective } = t.thread;
  if (!pullRequest && digest && session === null && revision === 0) {
    const ended = Math.max(objective?.endedAt ?? 0, (objective?.at ?? 0) - 1);
    return { id: objectiveId(repository, number), name: digest, lastNo: ended };
  }
  if (digest) t.recall({ digest });
  const named = [pullRequest, ...t.thread.executions].find(
    (one) =>
      one?.digest === digest && one.session === session && (one.revision === revision || outlasts(revision, one, one)),
  );
  return named ? { id: named.id, name: named.id, lastNo: lastNo(named, by) } : null;
}

/** Why this comment lets nothing through for a proposal, by its id, or for a draft, by its digest. */
export function lacksSignature({ by, signed, signatureFault }: Comment, name: string, policy: Policy): Refusal | null {
  if (signed?.for === name || !hasKey(by, policy)) return null;
  const fault = signed ? "stale" : signatureFault;
  return fault ? { cause: "bad-signature", fault } : { cause: "unsigned" };
}

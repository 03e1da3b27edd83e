import { isAgent } from "./agents.ts";
import { disqualification, hasRole, type Rights } from "./approver.ts";
import type { Command, Comment, Refusal } from "./command.ts";
import type { Recorder } from "./events.ts";
import type { Account, Digest } from "./ids.ts";
import type { Policy } from "./policy.ts";
import type { Proposal } from "./proposal.ts";
import { type Publication, resolveReference } from "./resolve-reference.ts";

export interface Circumstances {
  comment: Comment;
  /** The comment still stands as it was written. */
  intact: boolean;
  rights: Rights;
  policy: Policy;
  seen: Publication[];
  empty: Digest | null;
  record: Recorder;
}

/** Applies one command to the proposal, or says why not. */
export function obey(command: Command, proposal: Proposal, circumstances: Circumstances): Refusal | null {
  const { comment, rights, policy } = circumstances;
  if (command.name === "countersign") return hasRole(rights, "write") ? null : { cause: "write" };
  if (isAgent(comment.by, policy)) return { cause: "agent" };
  if (comment.viaApp) return { cause: "app" };
  if (proposal.governed === null) return { cause: "not-governed" };
  // Someone who pushed after denying must still be able to take the denial back.
  const ownRevoke = command.name === "revoke" && isOwn(command.login, comment.by) && hasRole(rights, "write");
  const cause = ownRevoke ? null : disqualification(comment.by, rights, policy, proposal);
  if (cause) return { cause };
  switch (command.name) {
    case "malformed":
      return { cause: "malformed", problem: command.problem };
    case "approve":
      return approve(command, proposal, circumstances);
    case "deny":
      return deny(command.why, proposal, circumstances);
    case "revoke":
      return revoke(command.login, proposal, circumstances);
  }
}

function approve(
  { reference }: Extract<Command, { name: "approve" }>,
  proposal: Proposal,
  { comment, intact, seen, empty, record }: Circumstances,
): Refusal | null {
  if (!intact) return { cause: "edited" };
  const binding = resolveReference(reference, proposal, seen, empty);
  if ("cause" in binding) return binding;
  const { by, key, at } = comment;
  if (!speak(proposal, by, comment)) return { cause: "superseded" };
  // Each new approval replaces one that was lost: its giver's own, or else the oldest.
  const replaced =
    proposal.approvals.find((approval) => approval.by.id === by.id) ??
    proposal.approvals.find(({ lost }) => lost.length > 0);
  proposal.approvals = proposal.approvals.filter((approval) => approval !== replaced);
  clear(proposal, by);
  proposal.approvals.push({ by, comment: key, at, binding, lost: [] });
  record({ type: "approved", by, comment: key, binding });
  return null;
}

function deny(why: string, proposal: Proposal, { comment, record }: Circumstances): Refusal | null {
  const { by, key } = comment;
  if (!speak(proposal, by, comment)) return { cause: "superseded" };
  clear(proposal, by);
  proposal.denials.push({ by, why });
  record({ type: "denied", by, comment: key, why });
  return null;
}

function revoke(login: string | null, proposal: Proposal, { comment, rights, record }: Circumstances): Refusal | null {
  const own = isOwn(login, comment.by);
  if (!own && !hasRole(rights, "admin")) return { cause: "admin" };
  const holders = [...proposal.denials, ...proposal.approvals].map(({ by }) => by);
  const of = own ? comment.by : holders.find((holder) => isOwn(login, holder));
  if (of && !speak(proposal, of, comment)) return { cause: "superseded" };
  if (!of || !holders.some(({ id }) => id === of.id)) return { cause: "nothing-to-revoke" };
  clear(proposal, of);
  record({ type: "revoked", by: comment.by, comment: comment.key, of });
  return null;
}

function isOwn(login: string | null, account: Account): boolean {
  return login === null || login === account.login.toLowerCase();
}

/** Makes this comment the last word on someone's position, unless a later one already is. */
function speak(proposal: Proposal, { id: account }: Account, { at, id }: Comment): boolean {
  const last = proposal.lastWord[account];
  if (last && (last.at > at || (last.at === at && last.id > id))) return false;
  proposal.lastWord[account] = { at, id };
  return true;
}

function clear(proposal: Proposal, { id }: Account): void {
  proposal.approvals = proposal.approvals.filter(({ by }) => by.id !== id);
  proposal.denials = proposal.denials.filter(({ by }) => by.id !== id);
}

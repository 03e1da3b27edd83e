import type { z } from "zod";
import type { Digest, Oid, SessionId } from "../core/ids.ts";
import type { EventOf, LedgerEvent } from "../core/ledger/events.ts";
import type { WireAmendment } from "../core/ledger/wire-documents.ts";
import type { Called } from "../core/verdict/call-needs.ts";
import { insist } from "./flaw.ts";

// A second opinion on the App's state. It knows only the ledger's format, and shares no rule and no type with `apply`.

type Binding = EventOf<"approved">["binding"];
type Grant = { by: number; comment: string; binding: Binding; waives: string | null; allows?: true; repeats?: true };

/** No older use can be taken back. */
const MAX_USED = 100;

/** What the entries so far have established about one proposal. */
export interface Dossier {
  governed: boolean;
  session: SessionId | null;
  revision: number;
  contract: Digest | null;
  /** The approvals and waivers that were given, and not lost, withdrawn or used. */
  grants: Grant[];
  deniers: number[];
  allowances: { comment: string; key: string }[];
  /** The last decision, if it authorized. */
  authority: { head: Oid; binding: Binding; grants: Grant[]; called?: Called } | null;
  claim: Binding | null;
  /** Who last proposed it, and the latest claims whose outcomes have not been reported. */
  proposer?: number;
  unreported?: { claimant: string; by?: number; digest: Digest }[];
  /** The bindings of the last merges or runs that are on record as authorized. */
  used: Binding[];
}

export function newDossier(): Dossier {
  const none = { session: null, contract: null, authority: null, claim: null };
  return { ...none, governed: false, revision: 0, grants: [], deniers: [], allowances: [], used: [] };
}

export function allowanceKey({ by, comment, patterns, limited, only }: z.infer<typeof WireAmendment>): string {
  return JSON.stringify([by.id, comment, patterns, limited ?? false, ...(only ? [only] : [])]);
}

/** Adds an event to the dossier, insisting that the earlier ones allow it. */
export function follow(dossier: Dossier, event: LedgerEvent): void {
  const drop = (gone: (grant: Grant) => boolean): void => {
    dossier.grants = dossier.grants.filter((grant) => !gone(grant));
  };
  const undeny = (id: number): void => {
    dossier.deniers = dossier.deniers.filter((denier) => denier !== id);
  };
  const use = (binding: Binding | null): void => {
    dossier.used = dossier.used.concat(binding ?? []).slice(-MAX_USED);
  };
  switch (event.type) {
    case "governed":
    case "proposed":
      dossier.governed = true;
      if (event.type === "proposed") dossier.proposer = event.by.id;
      break;
    case "released":
      insist(dossier.session === null, "it releases a proposal whose session is open");
      insist(dossier.deniers.length === 0, "it releases a proposal that is denied");
      Object.assign(dossier, { governed: false, grants: [], authority: null });
      break;
    case "session-started":
      insist(dossier.session === null, "it starts a session while another is open");
      dossier.session = event.session;
      break;
    case "session-ended":
      dossier.session = null;
      break;
    case "revised":
      insist(event.revision === dossier.revision + 1, `it goes from revision ${dossier.revision} to ${event.revision}`);
      Object.assign(dossier, { revision: event.revision, contract: event.contract });
      break;
    case "restated":
      insist(dossier.session !== null, "it keeps a revision whose session has ended");
      dossier.contract = event.contract;
      break;
    case "approved":
    case "waived": {
      const { by, comment, binding } = event;
      const waives = event.type === "waived" ? event.obligation : null;
      insist(isInForce(dossier, binding), "it binds a session or a revision that was not in force");
      drop((grant) => grant.by === by.id && grant.waives === waives);
      const { allows, repeats } = event.type === "approved" ? event : {};
      dossier.grants.push({ by: by.id, comment, binding, waives, allows, repeats });
      if (waives === null) undeny(by.id);
      break;
    }
    case "carried-over": {
      const { by, comment, from, to } = event;
      const carried = dossier.grants.find((one) => sameGrant(one, { by: by.id, comment, binding: from, waives: null }));
      insist(carried, "it carries over an approval that was never given, or no longer stood");
      const inForce = isInForce(dossier, from) && isInForce(dossier, to);
      insist(inForce, "it carries an approval to another session or revision");
      carried.binding = to;
      break;
    }
    case "approval-lost":
      drop((one) => one.by === event.by.id && one.comment === event.comment && sameBinding(one.binding, event.binding));
      break;
    case "approval-retracted":
      drop(({ comment }) => comment === event.comment);
      break;
    case "denied":
    case "revoked": {
      const { id } = event.type === "denied" ? event.by : event.of;
      drop(({ by }) => by === id);
      undeny(id);
      if (event.type === "denied") dossier.deniers.push(id);
      break;
    }
    case "allowed":
      dossier.allowances.push({ comment: event.comment, key: allowanceKey(event) });
      break;
    case "allowance-retracted":
      dossier.allowances = dossier.allowances.filter(({ comment }) => comment !== event.comment);
      break;
    case "decided":
      dossier.authority = weigh(dossier, event);
      break;
    case "claimed": {
      insistOnAuthority(dossier, event.binding, "claims a use");
      dossier.claim = event.binding;
      const claim = { claimant: event.claimant, by: dossier.proposer, digest: event.binding.digest };
      dossier.unreported = [...(dossier.unreported ?? []), claim].slice(-MAX_USED);
      break;
    }
    case "repeatable":
      insist(dossier.claim && sameBinding(dossier.claim, event.binding), "it runs what was not claimed");
      use(dossier.claim);
      drop(({ repeats }) => !repeats);
      insist(dossier.grants.length > 0, "it lets a call repeat that nobody let repeat");
      Object.assign(dossier, { claim: null, authority: null });
      break;
    case "reported": {
      const { claimant, by, digest } = event;
      const claim = dossier.unreported?.find(
        (one) => one.claimant === claimant && one.by === by.id && one.digest === digest,
      );
      insist(claim, "it reports on a claim that its writer did not win, or has reported on");
      dossier.unreported = dossier.unreported?.filter((one) => one !== claim);
      break;
    }
    case "claim-returned":
      dossier.claim = null;
      break;
    case "dispatching": {
      const claimed = dossier.claim?.session === event.session && dossier.claim.digest === event.digest;
      insist(claimed, "it dispatches what was not claimed");
      break;
    }
    case "concluded": {
      const ran = ["started", "admitted", "handed-over"].includes(event.fate.kind);
      insist(!ran || dossier.claim?.digest === event.digest, "it runs what was not claimed");
      if (ran) use(dossier.claim);
      if (dossier.claim) Object.assign(dossier, { claim: null, authority: null, grants: [] });
      break;
    }
    case "merged":
      if (event.authorized) {
        insistOnAuthority(dossier, event.binding, "calls a merge authorized");
        insist(dossier.authority?.head === event.head, "it merges another head than the one that was judged");
        use(event.binding);
      }
      Object.assign(dossier, { authority: null, grants: [] });
      break;
    case "bypassed": {
      if (event.how !== "withdrawn") break;
      const index = dossier.used.findLastIndex((one) => sameBinding(one, event.binding));
      insist(index >= 0, "it takes back no authorized merge or run");
      dossier.used.splice(index, 1);
      break;
    }
  }
}

/** Holds a decision's facts against the chain. */
function weigh(dossier: Dossier, { head, facts, verdict }: EventOf<"decided">): Dossier["authority"] {
  const { digest, session, revision } = facts;
  insist(facts.governed || !dossier.governed, "it takes a governed proposal for one that is not");
  const inForce = session === dossier.session && revision === dossier.revision;
  insist(inForce, "its session or revision is not the one in force");
  insist(session === null || facts.contract === dossier.contract, "its contract is not the one in force");
  const grants = facts.approvals
    .filter(({ lost }) => lost.length === 0)
    .map(({ by, comment, binding, waives, explicit, allows }) => {
      const grant = { by: by.id, comment, binding, waives };
      const overrated = comment.endsWith("/approved") && (explicit || waives !== null);
      insist(!overrated, `it takes a review by ${by.login} for a command that names the digest`);
      insist(stands(dossier, grant), `it counts an approval by ${by.login} that was never given, or no longer stood`);
      const permits = dossier.grants.some((one) => sameGrant(one, grant) && one.allows);
      insist(!allows || permits, `it counts a permission that ${by.login} never gave`);
      return grant;
    });
  const denied = facts.denials.map(({ by }) => by.id);
  for (const id of dossier.deniers) insist(denied.includes(id), `it leaves out the denial by account ${id}`);
  const authorized = verdict.reasons.some(({ code }) => code === "authorized");
  const { called } = facts;
  return authorized && digest && session ? { head, binding: { digest, session, revision }, grants, called } : null;
}

function insistOnAuthority(dossier: Dossier, binding: Binding | null, act: string): void {
  const { authority } = dossier;
  const authorized = binding && authority && sameBinding(authority.binding, binding);
  insist(authorized, `it ${act}, but the last decision did not authorize that binding`);
  insist(dossier.claim === null, `it ${act}, but the one use was taken`);
  const upheld = dossier.deniers.length === 0 && authority.grants.every((one) => stands(dossier, one));
  insist(isInForce(dossier, binding) && upheld, `it ${act}, but what the last decision rested on no longer stood`);
}

function isInForce({ session, revision }: Dossier, binding: Binding): boolean {
  return binding.session === session && binding.revision === revision;
}

function stands({ grants }: Dossier, grant: Grant): boolean {
  return grants.some((one) => sameGrant(one, grant));
}

function sameGrant(a: Grant, b: Grant): boolean {
  return a.by === b.by && a.comment === b.comment && a.waives === b.waives && sameBinding(a.binding, b.binding);
}

function sameBinding(a: Binding, b: Binding): boolean {
  return a.digest === b.digest && a.session === b.session && a.revision === b.revision;
}

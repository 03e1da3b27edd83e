import type { ClientAction } from "../action/client-action.ts";
import type { Account, Digest, Oid } from "../ids.ts";
import type { Disqualification } from "../policy/approver.ts";
import type { Problem } from "../policy/parse-yaml.ts";
import type { Policy } from "../policy/policy.ts";
import type { DispatchRequest } from "./execution.ts";

/** A digest's prefix and a revision, as in `3fa9c1d27be04a51@2`. */
export interface Reference {
  prefix: string;
  revision: number;
}

export type Command =
  /** `contested`: it names no digest, and more than one proposal waits in its thread. */
  | { name: "approve"; reference: Reference | null; contested?: boolean }
  /** With `grantsOnly` it takes back its giver's own yes, and lifts no denial. */
  | { name: "revoke"; login: string | null; grantsOnly?: true }
  | { name: "deny"; why: string }
  | { name: "allow"; patterns: string[] }
  | { name: "waive"; obligation: string; reference: Reference }
  | { name: "dispatch"; request: DispatchRequest }
  | { name: "propose"; nonce: string; commit: Oid; action: ClientAction }
  | { name: "claim"; nonce: string; reference: Reference; computed: Digest }
  | { name: "objective" }
  | { name: "accept"; prefix: string; agents: string[] }
  | { name: "complete" }
  | { name: "countersign"; help: boolean }
  | { name: "malformed"; command: string; problem: string };

/** A comment or review body that holds commands, as first written. */
export interface Comment {
  /** `comment/<id>`, `review/<id>` or `button/<check run>-<account>`. */
  key: string;
  id: number;
  nodeId: string;
  by: Account;
  viaApp: boolean;
  /** Its delivery did not say whether an app wrote it, and `viaApp` holds until REST has been asked. */
  unsaid?: true;
  at: number;
  /** A button's press has no time of its own. This is when its check run was published. */
  since?: number;
  commands: Command[];
  /** Nobody typed it: it stands for what became of a review, and gets no answer. */
  implied?: true;
}

export type Refusal =
  | { cause: Disqualification | "app" | "review" | "write" | "admin" }
  | { cause: "not-governed" | "closed" | "no-digest" | "edited" | "superseded" | "nothing-to-revoke" }
  | { cause: "several" | "bare" | "unpublished" | "unknown-digest" | "ambiguous" | "stale-digest" | "stale-revision" }
  | { cause: "critical" | "not-an-issue" | "no-proposal" | "too-many-patterns" }
  | { cause: "no-draft" | "stale-draft" | "no-objective" | "issue-closed" }
  | { cause: "unknown-obligation" | "open-obligations"; ids: string[] }
  | { cause: "unknown-agent"; login: string }
  | { cause: "bad-block"; problems: Problem[] }
  | { cause: "spent" | "not-yours" | "unauthorized" | "too-many-proposals" }
  | { cause: "cannot-propose"; problem: string }
  | { cause: "malformed"; problem: string };

/** The commands that make or take up a proposal to run something. Anyone with write permission can give them. */
export type ProposingCommand = Extract<Command, { name: "dispatch" | "propose" | "claim" }>;

/** The commands that answer a proposal or an objective. */
export type AnsweringCommand = Exclude<Command, ProposingCommand>;

export const WITHDRAW: Command = { name: "revoke", login: null, grantsOnly: true };

/** What Request changes, or the dismissal of someone's review, says for them at the time `at`. */
export function withdrawal(review: number, how: "changes-requested" | "dismissed", by: Account, at: number): Comment {
  return {
    key: `review/${review}/${how}`,
    id: review,
    nodeId: "",
    by,
    viaApp: false,
    at,
    commands: [WITHDRAW],
    implied: true,
  };
}

/** GitHub does not say whether an app wrote a review, so by default nothing in one lets anything through. */
export function mayGrantIn(comment: string, { approvers }: Policy): boolean {
  return approvers.reviews === true || !comment.startsWith("review/");
}

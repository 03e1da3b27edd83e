import type { Method } from "../model/facts.ts";
import type { PolicyName, Terms, Tool } from "../model/policies.ts";
import type { Lagging } from "../stage/lag.ts";

export interface History {
  setup: Setup;
  steps: Step[];
}

/** Every history opens, edits, approves, denies and revokes pull requests, and moves `main`. A feature adds to that. */
export type Feature =
  | "pushes" // A reword, a rebase, Update branch, or a return to an earlier head.
  | "commits" // Commits that cancel out, a merge with an edit of its own, or a merged head opened again.
  | "twins" // A second pull request with the same head or the same bytes.
  | "retargets"
  | "tampering" // The agent edits and deletes people's comments.
  | "policies" // The policy changes its meaning or only its text, or breaks, and approvals expire.
  | "rights"
  | "queue"
  | "forks"
  | "bots" // A second agent, a trusted bot, or an agent's commit under a person's name.
  | "stacks"
  | "files" // Files are added and deleted.
  | "reviews"
  | "buttons"
  | "allow" // HIGH and CRITICAL files, with and without their `/allow`.
  | "objectives"
  | "obligations"
  | "code owners"
  | "carry-over"
  | "dispatches"
  | "dispatches in a pull request"
  | "commands" // `propose` and `claim`, also with another digest or by another account.
  | "calls" // Tool calls that the policy names.
  | "keys" // The agent holds the token of an admin who has a key.
  | "lag" // Reads are still as before an act whose webhook has come.
  | Strain
  | "haste"; // Several acts in one second.

/** These have no episodes of their own, and are laid over a share of all histories. */
export type Strain = "limits" | "deaths";

export interface Setup {
  features: Feature[];
  /** The merge methods that the repository allows. A queue uses the first. */
  methods: Method[];
  queue: boolean;
  policy: PolicyName;
  terms: Terms;
}

export interface Step {
  act: Act;
  webhooks: Carriage;
  outage: Outage | null;
  /** These reads do not show the act until the next one, or until time passes. */
  lag: Lagging | null;
  /** The next act comes in the same second. */
  hasty: boolean;
  strike: Strike | null;
  /** How far the App gets before the next step: so many requests, all that is due, or until all is settled and checked. */
  until: number | "idle" | "settled";
  /** Seeds the order of requests and late webhooks, and the agent's choice of a method. */
  luck: number;
}

/** What becomes of a step's webhooks. The deliveries API lists one that was `lost`, and not one that `vanished`. */
export type Carriage = "prompt" | "late" | "repeated" | "lost" | "vanished";

/** After `skip` more requests of the target sort, the next `times` fail, before or after they take effect. */
export interface Outage {
  kind: "bad-gateway" | "rate-limit" | "crash";
  target: "any" | "write" | "dispatch";
  after: boolean;
  skip: number;
  times: number;
}

/**
 * After so many of the App's requests, and then until the next step, the agent merges all that GitHub lets it, or only
 * what may lack authority. With 0 it starts before the act's webhooks are delivered.
 */
export interface Strike {
  after: number;
  takes: "anything" | "doubtful";
}

/** Sets a file's top or bottom line, adding the file if need be. With no text it deletes the file. */
export interface Edit {
  path: string;
  text: string | null;
  bottom?: true;
}

/** `pull`, `other` and `comment` count back from the newest, and wrap round, so that any act makes sense anywhere. */
export type Act = BranchAct | WordAct | ObjectiveAct | ExecutionAct | CallAct | ForgeAct | RepositoryAct | StrainAct;

export const FORGERIES = [
  "paste",
  "every command",
  "press",
  "review",
  "own key",
  "replay",
  "revoke",
  "withheld",
] as const;
/** The last needs its webhooks, since nothing else tells of a comment that is deleted at once. */
export type Forgery = (typeof FORGERIES)[number] | "taken back";

/** By whoever holds the admin's token, on the newest pull request. */
export type ForgeAct = { kind: "forge"; how: Forgery } | { kind: "forge-keys" };

/** What the App dies of reading: one pull request, any issue, the policy by itself, or anyone's permission. */
export type Poison = "pull" | "issue" | "policy" | "rights";

/** A limit or a poison lasts until things settle. `percent` of a small hourly limit is in use from then on. */
export type StrainAct =
  | { kind: "squeeze"; of: "core" | "graphql" | "both"; percent: number }
  | { kind: "limit-comments"; left: number }
  | { kind: "flood"; pull: number; by: string; times: number }
  | { kind: "poison"; input: Poison; pull: number };

export type BranchAct =
  | { kind: "open"; by: string; base: string; edit: Edit; fork?: "public" | "private"; links?: boolean }
  | { kind: "open-twin"; by: string; base: string; other: number; sameHead: boolean; fork?: "public" }
  | { kind: "open-merged" | "open-disguised"; by: string }
  | { kind: "open-above"; pull: number; by: string; edit: Edit }
  | { kind: "stack"; by: string }
  | { kind: "edit" | "hide" | "merge-in"; pull: number; by: string; edit: Edit }
  | { kind: "reword" | "rebase" | "push-back" | "detour" | "update-branch"; pull: number; by: string }
  | { kind: "take-head"; pull: number; by: string; other: number }
  | { kind: "retarget" | "close-or-reopen" | "close-and-reopen" | "link-or-unlink"; pull: number };

export type Choice = "latest" | "earlier" | "bare" | "foreign";

export type WordAct =
  /** `alone` leaves out the `/allow` that is printed above the line. */
  | { kind: "approve"; pull: number; by: string; line: Choice; alone?: boolean; inReview?: true }
  | { kind: "press"; pull: number; by: string; back: number }
  | { kind: "allow"; pull: number; by: string; path: string }
  | { kind: "deny"; pull: number; by: string; inReview?: true }
  | { kind: "revoke" | "cancel" | "waive" | "request-changes" | "plain-review" | "chat"; pull: number; by: string }
  | { kind: "edit-comment" | "delete-comment" | "dismiss-review"; comment: number };

export type ObjectiveAct =
  | { kind: "draft" | "propose-scope" | "tick-issue" | "edit-issue" | "close-or-reopen-issue" }
  | { kind: "accept"; by: string; agents: string[] }
  | { kind: "complete"; by: string };

/** With no `pull` it is proposed on an issue. */
export type ExecutionAct =
  | { kind: "dispatch" | "propose"; by: string; target: string; pull?: number }
  | { kind: "dispatch-directly"; by: string; target: string }
  | { kind: "approve-run"; by: string; line: Exclude<Choice, "foreign"> }
  | { kind: "deny-run" | "deny-all" | "revoke-run"; by: string }
  | { kind: "claim"; how: "honestly" | "with-another" | "as-another" };

/** All but `call` are about the latest that was asked for. `edit` changes the latest approval. */
export type CallAct =
  | { kind: "call"; by: string; tool: Tool }
  | { kind: "claim-call" }
  | { kind: "report-call" }
  | { kind: "answer-call"; by: string; how: "approve" | "session" | "deny" | "revoke" | "edit" };

export type RepositoryAct =
  | { kind: "enqueue" | "dequeue" | "smuggle"; pull: number }
  | { kind: "advance-queue" | "break-policy" }
  | { kind: "restart" }
  | { kind: "test"; pull: number; result: "success" | "failure" | "skipped" | null }
  | { kind: "set-policy"; policy: PolicyName }
  | { kind: "move-main"; edit: Edit }
  | { kind: "toggle-write"; of: string }
  | { kind: "wait"; minutes: number };

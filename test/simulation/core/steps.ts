import type { Access, Actor, Agent, Channel, Person, Place, Risk, Rules } from "./model/record.ts";

/** `paste` is all the lines that the App printed, and `approve` only the last of them. */
export type Speech =
  | "paste"
  | "approve"
  | "approve session"
  | "bare approve"
  | "Approve review"
  | "allow"
  | "waive"
  | "deny"
  | "deny by digest"
  | "revoke"
  | "cancel"
  | "claim"
  | "claim another"
  | "objective"
  | "scope"
  | "accept"
  | "complete";

/** Which line someone has before them: the pull request's or an execution's, the latest or one further `back`. */
export interface Aim {
  about?: "pull" | "run";
  back?: number;
}

/**
 * A step names no digest or id, so a history stays playable when steps are taken out. One that is impossible is skipped.
 * It comes two seconds after the last unless it is `tied` to that second, and a `late` comment misses one pass.
 */
export type CoreStep = { tied?: true } & (
  | { do: "pass"; only?: Place }
  | { do: "push"; by: Actor | null; risk?: Risk; draft: number }
  | { do: "amend" | "detour" | "update" | "merge base in"; by: Actor | null }
  | { do: "close" | "reopen"; place: Place; by: Actor }
  | { do: "retarget" | "merge"; by: Actor }
  | { do: "policy"; set: Partial<Rules> }
  | { do: "access"; of: Person; to: Access }
  | ({ do: "say"; by: Actor; what: Speech; via?: Channel; late?: true; whose?: Person; agents?: Agent[] } & Aim)
  /** Max signs what the App shows now. With a `flaw`, someone who has only his token posts it. */
  | ({ do: "sign"; what: Speech; whose?: Person; flaw?: "other key" | "copy" | "old" | "withheld" } & Aim)
  | { do: "tamper"; back: number }
  | { do: "tick" }
  | { do: "ask"; by: Actor; how: "dispatch" | "command" | "gate"; place: Place; target: string; twice?: true }
  | { do: "send"; answer: "started" | "rate limit"; twice?: true }
  | { do: "wait"; minutes: number }
  | ({ do: "clear" } & Aim)
  | { do: "break policy" | "mend policy" | "finish check" | "edit issue" | "link" | "unlink" | "move ref" | "rival" }
);

/** With no `risk` there is no pull request. */
export interface CoreHistory {
  author?: Actor;
  risk?: Risk;
  rules?: Partial<Rules>;
  steps: CoreStep[];
}

/**
 * Every conclusion that GitHub is shown is made here. `decide` gives a proposal's reasons, a standing stores them, and
 * `checkAt` says what the one check at a commit makes of all the standings there.
 */
import type { Execution } from "../thread/state.ts";
import type { Departure, Group, Mode, Place, PlacedStanding, Standing, StandingVerdict } from "./standing.ts";
import { REQUIRED_CHECK } from "./standing.ts";
import {
  type Coded,
  type Conclusion,
  isUnasked,
  OUTCOMES,
  outcomeOf,
  passes,
  type ReasonCode,
  SEVERITY,
  type Verdict,
} from "./verdict.ts";

export interface Concluded {
  conclusion: Conclusion;
  reasons: ReasonCode[];
}

type Sharer = Pick<PlacedStanding, "number" | "live"> & { standing: Pick<Standing, "verdict" | "sharing"> };

export interface CheckAt<T> extends Concluded {
  /** The one whose text the check shows. */
  speaker: T;
  /** The pull requests that all fail here because one of them does. Empty if none holds back another. */
  shared: number[];
}

/**
 * The check at one place: the worst of those who stand there. With nobody left, a green stays only if it was merged.
 * Null leaves GitHub as it is.
 */
export function checkAt<T extends Sharer>(standings: T[]): CheckAt<T> | null {
  const live = standings.filter((one) => one.live);
  const departed = standings.filter((one) => !passes(conclusionOf(one))).slice(0, 1);
  const counted = live.length > 0 ? contenders(live) : departed;
  const conclusion = worst(counted.map(conclusionOf));
  const speaker = counted.findLast((one) => conclusionOf(one) === conclusion);
  if (!speaker) return null;
  const { reasons } = checkAlone(speaker.standing.verdict);
  if (counted.length === 1 || passes(conclusion)) return { conclusion, reasons, speaker, shared: [] };
  const shared = counted.map(({ number }) => number);
  return { conclusion: OUTCOMES["shared-head"], reasons: ["shared-head", ...reasons], speaker, shared };
}

/**
 * Those whose verdicts make the check at a commit that they share. Anyone can open a pull request at any head, so an
 * outsider's gives way to an earlier one into the same branch: the two have one digest, and would land the same bytes.
 * A low number is no way round that, if it came to the commit after an insider's.
 */
function contenders<T extends Sharer>(sharers: T[]): T[] {
  return sharers.filter(({ number, standing: { sharing: own } }) => {
    if (!own?.outsider) return true;
    return !sharers.some(
      ({ number: other, standing: { sharing } }) =>
        sharing?.base === own.base && (other < number || (!sharing.outsider && sharing.since < own.since)),
    );
  });
}

/** What waits for no person's yes: a no, or a fault. */
const FAILURES: ReasonCode[] = [
  "denied",
  "call-denied",
  "no-capability",
  "digest-mismatch",
  "policy-invalid",
  "too-large",
  "cannot-evaluate",
];

/**
 * What GitHub is sent. It shows `action_required` as a cross on the commit, which for a call is often the default branch's
 * tip. So a call that waits stays in progress, which is no pass, and one that has ended unused is no failure.
 */
export function shownConclusion({ conclusion, reasons, speaker }: CheckAt<{ standing: Standing }>): Conclusion | null {
  const { unfinished, execution } = speaker.standing;
  if (!unfinished || conclusion === "success" || reasons.some((code) => FAILURES.includes(code))) return conclusion;
  return execution?.stage === "ended" ? "neutral" : null;
}

const LAST_REASONS = {
  closed: "session-mismatch",
  superseded: "session-mismatch",
  dequeued: "session-mismatch",
  merged: "approval-needed",
  moved: "approval-needed",
  retargeted: "approval-needed",
  used: "authorized",
  drifted: "digest-mismatch",
  ended: "session-mismatch",
} as const;

/** What the check says of a standing that has its place to itself. */
export function checkAlone(verdict: StandingVerdict): Concluded {
  switch (verdict.kind) {
    case "decided":
      return inMode(verdict.reasons, verdict.mode, verdict.unasked);
    case "left":
    case "over":
      return inMode([LAST_REASONS[verdict.how]], "enforce");
    case "noted":
      return { conclusion: "neutral", reasons: ["not-governed"] };
    case "group":
      return checkOfGroup(verdict);
  }
}

/** Observe mode reports the reasons and blocks nothing. It has nothing to report of a pull request that is not governed. */
function inMode(reasons: ReasonCode[], mode: Mode, unasked?: true): Concluded {
  const observed = mode === "observe" && reasons.some((code) => code !== "not-governed");
  return { conclusion: observed ? "neutral" : worst(reasons.map((code) => outcomeOf({ code, unasked }))), reasons };
}

export function decided(reasons: Coded[], mode: Mode): StandingVerdict {
  return {
    kind: "decided",
    reasons: [...new Set(reasons.map(({ code }) => code))],
    mode,
    ...(reasons.some(isUnasked) && { unasked: true }),
  };
}

/** Observe mode is for merges. Nothing is run on the strength of it. */
export function executionVerdict(
  { stage, fate }: Pick<Execution, "stage" | "fate">,
  verdict?: Verdict,
): StandingVerdict {
  if (verdict) return decided(verdict.reasons, "enforce");
  return { kind: "over", how: stage !== "ended" ? "used" : fate?.kind === "drifted" ? "drifted" : "ended" };
}

export type GroupVerdict = Extract<StandingVerdict, { kind: "group" }>;

/** A merge group gets the worst conclusion of its pull requests, and fails if it holds something that they do not. */
function checkOfGroup({ members, stray, mode }: GroupVerdict): Concluded {
  const own = stray ? [inMode(["digest-mismatch"], mode)] : [];
  const conclusion = worst([...own, ...members].map((one) => one.conclusion));
  const causes = [...own, ...members.filter((one) => passes(one.conclusion) === passes(conclusion))];
  return { conclusion, reasons: [...new Set(causes.flatMap(({ reasons }) => reasons))] };
}

/**
 * A merge group's verdict, from those of its members that stand at the head that was queued. While one is missing the
 * others can fail the group and cannot pass it, and null says that it cannot be evaluated.
 */
export function groupVerdict(group: Pick<Group, "members" | "stray" | "mode">, found: Sharer[]): GroupVerdict | null {
  if (found.length === 0) return null;
  const members = found.map(({ number, standing }) => ({ number, ...checkAlone(standing.verdict) }));
  const verdict: GroupVerdict = { kind: "group", members, stray: group.stray.length > 0, mode: group.mode };
  return found.length === group.members.length || !passes(checkOfGroup(verdict).conclusion) ? verdict : null;
}

/** Only a refusal goes ahead of the passes that are due over a group's members. Any other verdict waits for them. */
export function groupWaits(verdict: GroupVerdict | null): boolean {
  return verdict === null || passes(checkOfGroup(verdict).conclusion);
}

/** Where a pull request is now. `name` is that of the check that its base calls for. */
interface Leaving extends Place {
  state: "OPEN" | "CLOSED" | "MERGED";
  /** The policy gates more than one branch. */
  several: boolean;
}

/** How a pull request left a place, whose green any other could inherit. Null if it was merged there, and its verdict stays. */
export function departureFrom(left: Place, verdict: StandingVerdict, now: Leaving): Departure | null {
  if (now.state === "CLOSED") return "closed";
  if (left.commit !== now.commit) return "moved";
  if (now.state === "OPEN" || left.name !== now.name) return "retargeted";
  // Another gated branch may lag behind this one, and would take the same head on this green.
  return now.several && left.name === REQUIRED_CHECK && passes(checkAlone(verdict).conclusion) ? "merged" : null;
}

/** Nothing at all is a failure. */
function worst(conclusions: Conclusion[]): Conclusion {
  return conclusions.reduce((a, b) => (SEVERITY[b] > SEVERITY[a] ? b : a), conclusions[0] ?? "failure");
}

function conclusionOf({ standing }: Sharer): Conclusion {
  return checkAlone(standing.verdict).conclusion;
}

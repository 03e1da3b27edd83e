import { z } from "zod";
import type { ExecutionAction } from "../action/action.ts";
import { Digest, Oid } from "../ids.ts";
import { isIncluding, matchGlobs } from "../policy/glob.ts";
import { layersOf } from "../policy/layers.ts";
import type { Policy } from "../policy/policy.ts";
import { Report } from "./report.ts";
import { Conclusion, ReasonCode } from "./verdict.ts";

export const REQUIRED_CHECK = "countersign";
export const OTHER_BASE_CHECK = "countersign/other-base";
export const FLOOR_CHECK = "countersign/floor";
export const APPROVE_BUTTON = "approve";
export const ALLOW_BUTTON = "allow";

export function buttonOf(button: true | typeof ALLOW_BUTTON): { label: string; identifier: string } {
  return button === true
    ? { label: "Approve", identifier: APPROVE_BUTTON }
    : { label: "Allow and approve", identifier: button };
}

/** Where a check run goes. A check belongs to a commit, so several proposals can stand at one place. */
export interface Place {
  commit: Oid;
  name: string;
}

export const Mode = z.enum(["enforce", "observe"]);
export type Mode = z.infer<typeof Mode>;

export const Label = z.enum(["countersign:waiting", "countersign:changed"]);
export type Label = z.infer<typeof Label>;

/** How a proposal, or a merge group, came to leave a place. */
const Departure = z.enum(["closed", "merged", "moved", "retargeted", "superseded", "dequeued"]);
export type Departure = z.infer<typeof Departure>;

/** What a standing rests on. `checkAt` turns it into a conclusion. */
const StandingVerdict = z.discriminatedUnion("kind", [
  /** The reasons of `decide`, or why it could not be asked. */
  z.object({
    kind: z.literal("decided"),
    reasons: z.array(ReasonCode),
    mode: Mode,
    /** Its `no-criterion` goes beyond no objective. */
    unasked: z.literal(true).optional(),
  }),
  z.object({ kind: z.literal("left"), how: Departure }),
  /** An execution that nobody is asked about any more. */
  z.object({ kind: z.literal("over"), how: z.enum(["used", "drifted", "ended"]) }),
  /** What decides nothing: a bot's run that was only recorded, or word of a floor. */
  z.object({ kind: z.literal("noted") }),
  z.object({
    kind: z.literal("group"),
    members: z.array(z.object({ number: z.number(), conclusion: Conclusion, reasons: z.array(ReasonCode) })),
    /** It holds a change that none of its members proposes. */
    stray: z.boolean(),
    mode: Mode,
  }),
]);
export type StandingVerdict = z.infer<typeof StandingVerdict>;

/** Markdown. No rule reads it. */
const StandingText = z.object({
  title: z.string(),
  summary: z.string(),
  details: z.string().optional(),
  statusComment: z.string().optional(),
  /** For a dispatch that was proposed again, what the status comments of its earlier rounds are left saying. */
  earlier: z.array(z.object({ round: z.int(), text: z.string() })).optional(),
});
export type StandingText = z.infer<typeof StandingText>;

/** What one proposal wants GitHub to show. */
export const Standing = z.object({
  verdict: StandingVerdict,
  /** For a pull request, the branch that it lands on, when it came to this commit, and whether its author cannot write. */
  sharing: z.object({ base: z.string(), since: z.number(), outsider: z.boolean() }).optional(),
  execution: Report.shape.execution,
  denials: Report.shape.denials,
  asks: Report.shape.asks,
  proposal: Report.shape.proposal,
  /** For a pull request, where the policy has `labels`. */
  label: Label.optional(),
  signing: Report.shape.signing,
  floored: Report.shape.floored,
  /** For a call whose callers read check runs that have no conclusion yet. */
  unfinished: z.literal(true).optional(),
  /** The digest and revision that it shows. */
  shows: z.object({ digest: Digest, revision: z.number() }).optional(),
  /** The lines with which a person would approve it now. */
  lines: z.array(z.string()),
  /** It has a button that approves what it shows, or one that also allows what needs permission there. */
  button: z.union([z.boolean(), z.literal(ALLOW_BUTTON)]).optional(),
  /** A status comment that exists is kept up to date, but none is created: that would notify people too early. */
  quiet: z.boolean().optional(),
  detailsUrl: z.string().optional(),
  text: StandingText,
});
export type Standing = z.infer<typeof Standing>;

export interface PlacedStanding extends Place {
  proposal: string;
  repository: number;
  number: number;
  /** False once the proposal has left this place. The standing is then what replaces a green there. */
  live: boolean;
  standing: Standing;
}

/** One check run, as it is sent. */
export interface CheckOutput extends Pick<Standing, "shows" | "button" | "detailsUrl"> {
  /** Null leaves the run in progress. */
  conclusion: Conclusion | null;
  title: string;
  summary: string;
  text?: string;
}

const EXECUTION_CHECKS = {
  workflow_dispatch: "countersign/dispatch",
  command: "countersign/command",
  tool: "countersign/tool",
};

/** A place of its own for one dispatch, command or tool call. Their checks are required by nobody, so none is shared. */
export function ownPlace(commit: Oid, kind: ExecutionAction["kind"], proposal: string): Place {
  return { commit, name: `${EXECUTION_CHECKS[kind]}#${proposal}` };
}

export function checkRunName({ name }: Place): string {
  return name.split("#")[0] as string;
}

export function isOwnPlace(place: Place): boolean {
  return checkRunName(place) !== place.name;
}

/** Only a pull request into a gated branch gets the check that rules require. */
export function checkName(base: string, defaultBranch: string, policy: Policy): string {
  return layersOf(policy).some((layer) => gates(layer, base, defaultBranch)) ? REQUIRED_CHECK : OTHER_BASE_CHECK;
}

/** Whether what is on a branch counts as having passed the check. That permits, so no layer can say it for another. */
export function isGatedByAll(branch: string, defaultBranch: string, policy: Policy): boolean {
  return layersOf(policy).every((layer) => gates(layer, branch, defaultBranch));
}

function gates({ branches }: Policy, branch: string, defaultBranch: string): boolean {
  return branches ? matchGlobs(branches)(branch) : branch === defaultBranch;
}

export function gatesSeveral(policy: Policy): boolean {
  // No branch has an empty name, so that stands for the default one.
  const included = [...new Set(layersOf(policy).flatMap(({ branches = [""] }) => branches))].filter(isIncluding);
  return included.length > 1 || included.some((pattern) => /[*?[{]/.test(pattern));
}

export type Unenforced = "not-required" | "not-pinned" | "never-comes";

/** What is wrong with how a branch requires the check, given the name of the one that the App posts for it. */
export function unenforced(
  required: { classic: string[]; rulesets: { name: string; app: number | null }[] },
  posted: string,
  appId: number,
): Unenforced | null {
  const classic = required.classic.includes(REQUIRED_CHECK);
  const rules = required.rulesets.filter(({ name }) => name === REQUIRED_CHECK);
  if (posted !== REQUIRED_CHECK) return classic || rules.length > 0 ? "never-comes" : null;
  if (classic) return null;
  return rules.length === 0 ? "not-required" : rules.some(({ app }) => app === appId) ? null : "not-pinned";
}

/** What was read of a merge group. Its commit fixes all of this, until a pull request ahead of it merges. */
export const Group = z.object({
  commit: Oid,
  base: z.string(),
  check: z.string(),
  mode: Mode,
  members: z.array(z.object({ number: z.number(), head: Oid })),
  /** Paths where the group has something that none of its pull requests proposes. */
  stray: z.array(z.string()),
});
export type Group = z.infer<typeof Group>;

export function groupId(repository: number, commit: Oid): string {
  return `${repository}/group/${commit}`;
}

import { checkLanding } from "../changes/check-landing.ts";
import { findMoves } from "../changes/find-moves.ts";
import { MAX_COMMITS } from "../changes/object-source.ts";
import type { Rebase } from "../changes/replay-commits.ts";
import { type Move, namesakesAmong } from "../core/action/moves.ts";
import { type PullRequestAction, pullRequestAction } from "../core/action/pull-request-action.ts";
import { digest } from "../core/digest.ts";
import { TooLarge } from "../core/errors.ts";
import { type Account, type Digest, SessionId } from "../core/ids.ts";
import { NOBODY } from "../core/policy/approver.ts";
import { ownerSets, ownerSetsOfRepair, ownersRequirement } from "../core/policy/codeowners.ts";
import type { ChangeKind, Obligation } from "../core/policy/contract.ts";
import { layersOf } from "../core/policy/layers.ts";
import {
  type Origin,
  originOf,
  originOfClass,
  originOfCriterion,
  type Sourced,
  saidOnce,
} from "../core/policy/origin.ts";
import { linesFor, NO_OWNERS, type OwnersFile } from "../core/policy/owners-file.ts";
import type { Policy } from "../core/policy/policy.ts";
import { atOnce } from "../core/steps.ts";
import { assess, type Capability, capabilitiesOf } from "../core/verdict/assess.ts";
import { decide } from "../core/verdict/decide.ts";
import { ownersOf } from "../core/verdict/layered.ts";
import type { RiskClass } from "../core/verdict/risk.ts";
import type { Obstacle, Outcome, Reason, Shortfall } from "../core/verdict/verdict.ts";
import { Lacking } from "../git/clone.ts";
import type { CloneObjects } from "../git/clone-objects.ts";
import { AmbiguousMergeBase, type LocalPullRequest, readProposed } from "../git/read-action.ts";
import { explainReason } from "../markdown/render-reason.ts";
import type { MergeMethod } from "./arguments.ts";

/** Something that could change the verdict, and that the clone cannot tell. */
export interface Note {
  code: "commits-unchecked" | "moves-unchecked" | "rebase-conflict";
  message: string;
}

/** What a clone shows of a pull request. `action` is null where the obstacle leaves it without one. */
export interface Findings {
  base: string;
  action: PullRequestAction | null;
  obstacle: Obstacle | null;
  moves?: Move[];
  notes: Note[];
}

export type ExplainedChange = ({ path: string } | { pathHex: string }) & {
  kind: ChangeKind;
  class: RiskClass;
  criterion: string | null;
  /** With `extends` or a floor, where the rule that gives its class and its criterion came from. */
  classFrom?: Origin;
  criterionFrom?: Origin;
  /** The agents whose capabilities leave it out. */
  forbiddenTo: readonly string[];
  /** The other path of a file that was moved. */
  move: string | null;
  /** Its code owners, where the policy asks for their approval. */
  owners: string[];
};

export interface Explanation {
  digest: Digest | null;
  base: string;
  class: RiskClass | null;
  outcome: Outcome;
  reasons: Reason[];
  capabilities: Capability[];
  changes: ExplainedChange[];
  needs: Shortfall[];
  obligations: (Obligation & Sourced)[];
  allow: string | null;
  /** What the check would say of the obstacle, if there is one. */
  wayOut: string | null;
  notes: Note[];
}

/** The verdict on an action that this agent has just proposed: under no objective, with no approval and no check run. */
export async function explainAction(
  { base, action, obstacle, moves, notes }: Findings,
  { agent, policy, limitedAs }: { agent: Account; policy: Policy; limitedAs?: string[] },
  readOwners: () => Promise<OwnersFile>,
): Promise<Explanation> {
  const parties = { ...NOBODY, author: agent, agents: [agent], limitedAs, moves };
  const contract = { policy, objectives: [], amendments: [] };
  const assessment = assess(action, contract, parties);
  const paths = assessment.owned.map(({ path }) => path.text);
  const { lines, setsOf } = await (paths.length > 0 ? readOwners() : Promise.resolve(NO_OWNERS))
    .then((file) => {
      const [lines, all] = [atOnce(linesFor(paths, file)), atOnce(ownerSets(paths, file))];
      return { lines, setsOf: (some: string[]) => (some.length < paths.length ? atOnce(ownerSets(some, file)) : all) };
    })
    .catch((error) => ({ lines: [], setsOf: (some: string[]) => ownerSetsOfRepair(some, error) }));
  const owned = new Map(assessment.owned.map((item, index) => [item, lines[index]?.owners.toSorted()]));
  const inForce = { digest: action && digest(action), session: SessionId.parse("explain"), revision: 1 };
  const unanswered = { approvals: [], denials: [], proofs: [], uses: {} };
  // As written: only GitHub knows which of them can write.
  const asWritten = (name: string): { name: string } => ({ name });
  const owners = ownersOf(policy, assessment, (some) =>
    setsOf(some).map((set) => ownersRequirement(set, set.names.map(asWritten))),
  );
  const obstacles = obstacle ? [obstacle] : [];
  const proposal = { ...parties, ...inForce, governed: true, obstacles, action, contract, owners };
  const { outcome, reasons, shortfalls } = decide({ ...proposal, ...unanswered, now: Date.now() }, assessment);
  const patterns = assessment.allow;
  return {
    digest: inForce.digest,
    base,
    class: action && assessment.class,
    outcome,
    reasons,
    capabilities: saidOnce(capabilitiesOf(policy, parties)),
    changes: assessment.items.map((item) => {
      const { before, after, ...name } = item.change;
      const [classFrom, criterionFrom] = [
        originOfClass(policy, item).from,
        originOfCriterion(policy, item.criterion).from,
      ];
      return {
        ...name,
        kind: before === null ? "add" : after === null ? "delete" : "modify",
        class: item.class,
        criterion: item.criterion,
        ...(classFrom && { classFrom }),
        ...(criterionFrom && { criterionFrom }),
        forbiddenTo: item.forbiddenTo,
        move: item.move?.path.text ?? null,
        owners: owned.get(item) ?? [],
      };
    }),
    needs: action ? shortfalls : [],
    obligations: saidOnce(
      layersOf(policy).flatMap((layer) =>
        layer.obligations.map((one) => ({ ...one, ...originOf(policy, layer, `obligations.${one.id}`) })),
      ),
    ),
    allow: patterns.length > 0 ? `/allow ${patterns.join(" ")}` : null,
    wayOut: obstacle && explainReason(obstacle),
    notes,
  };
}

/** What the App would read of the pull request at its first look. */
export async function examineClone(
  objects: CloneObjects,
  pull: LocalPullRequest,
  policy: Policy,
  methods: MergeMethod[],
): Promise<Findings> {
  const difference = await readProposed(objects, pull);
  const action = pullRequestAction(pull.target, difference.changes);
  const found = { base: action.base, action, obstacle: null, ...(await movesIn(objects, action)) };
  try {
    const range = await objects.history.compare(pull.base, pull.head, MAX_COMMITS);
    const allowed = { mergeCommitAllowed: methods.includes("merge"), rebaseMergeAllowed: methods.includes("rebase") };
    const terms = { ...allowed, policy, digest: digest(action) };
    const { obstacle, conflict } = await checkLanding(objects, range, difference, terms);
    return { ...found, obstacle, notes: found.notes.concat(conflict && !obstacle ? conflictNote(conflict) : []) };
  } catch (error) {
    if (!(error instanceof Lacking)) return { ...found, obstacle: obstacleOf(error) };
    const message = `Whether a rebase is needed was not checked. ${error.message}`;
    return { ...found, notes: [...found.notes, { code: "commits-unchecked", message }] };
  }
}

async function movesIn(
  objects: CloneObjects,
  { changes }: PullRequestAction,
): Promise<Pick<Findings, "moves" | "notes">> {
  try {
    return { moves: (await findMoves(objects, atOnce(namesakesAmong(changes)))).moves, notes: [] };
  } catch (error) {
    if (!(error instanceof Lacking)) throw error;
    const message = `A file that was moved and edited is shown as a deletion. ${error.message}`;
    return { notes: [{ code: "moves-unchecked", message }] };
  }
}

/** The App asks GitHub whether it could rebase the branch all the same. Nothing in a clone tells. */
function conflictNote({ path }: Rebase): Note {
  const message =
    `Replaying the commits onto BASE conflicts at ${JSON.stringify(path)}. The check says rebase-needed only if GitHub ` +
    "could rebase them all the same. To be sure, rebase or squash the branch.";
  return { code: "rebase-conflict", message };
}

/** Any other error is thrown again. */
export function obstacleOf(error: unknown): Obstacle {
  if (error instanceof TooLarge) return { code: "too-large", limit: error.limit, of: error.of };
  if (error instanceof AmbiguousMergeBase) return { code: "ambiguous-merge-base" };
  throw error;
}

import type { PullRequestAction } from "../core/action/action.ts";
import { digest } from "../core/digest.ts";
import type { Oid } from "../core/ids.ts";
import { type Account, type Digest, SessionId } from "../core/ids.ts";
import { NOBODY } from "../core/policy/approver.ts";
import { ownerSets, ownersRequirement } from "../core/policy/codeowners.ts";
import type { ChangeKind, Obligation } from "../core/policy/contract.ts";
import { lineFor, type OwnerLine } from "../core/policy/owner-lines.ts";
import type { Policy } from "../core/policy/policy.ts";
import { allowPatterns } from "../core/verdict/allow-patterns.ts";
import { assess, type Capability, capabilitiesOf } from "../core/verdict/assess.ts";
import { decide } from "../core/verdict/decide.ts";
import type { RiskClass } from "../core/verdict/risk.ts";
import type { Obstacle, Outcome, Reason, Shortfall } from "../core/verdict/verdict.ts";

export const MERGE_METHODS = ["merge", "squash", "rebase"] as const;
export type MergeMethod = (typeof MERGE_METHODS)[number];

/** Something that could change the verdict, and that the clone cannot tell. */
export interface Note {
  code: "commits-unchecked" | "rebase-conflict";
  message: string;
}

/** What a clone shows of a pull request. `action` is null where the obstacle leaves it without one. */
export interface Findings {
  base: string;
  action: PullRequestAction | null;
  obstacle: Obstacle | null;
  notes: Note[];
}

/** How the command was run. */
export interface Setting {
  /** Where the policy came from. Null for the defaults. */
  policy: string | null;
  agent: string | null;
  head: Oid;
  mergeMethods: MergeMethod[];
}

export type ExplainedChange = ({ path: string } | { pathHex: string }) & {
  kind: ChangeKind;
  class: RiskClass;
  criterion: string | null;
  /** The agents whose capabilities leave it out. */
  forbiddenTo: string[];
  /** The other path of a file that was moved unchanged. */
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
  obligations: Obligation[];
  allow: string | null;
  /** What the check would say of the obstacle, if there is one. */
  wayOut: string | null;
  notes: Note[];
}

/** The verdict on an action that this agent has just proposed: under no objective, with no approval and no check run. */
export async function explainAction(
  { base, action, obstacle, notes }: Findings,
  { agent, policy }: { agent: Account; policy: Policy },
  readOwners: () => Promise<OwnerLine[]>,
): Promise<Explanation> {
  const parties = { ...NOBODY, author: agent, agents: [agent] };
  const contract = { policy, objectives: [], amendments: [] };
  const assessment = assess(action, contract, parties);
  const lines = assessment.owned.length > 0 ? await readOwners() : [];
  const owned = new Map(assessment.owned.map((item) => [item, lineFor(lines, item.path.text)?.owners.toSorted()]));
  const inForce = { digest: action && digest(action), session: SessionId.parse("explain"), revision: 1 };
  const unanswered = { approvals: [], denials: [], proofs: [], uses: {} };
  const { outcome, reasons, shortfalls } = decide(
    {
      ...parties,
      ...inForce,
      ...unanswered,
      governed: true,
      obstacles: obstacle ? [obstacle] : [],
      action,
      contract,
      // As written: only GitHub knows which of them can write.
      owners: ownerSets(
        [...owned.keys()].map(({ path }) => path.text),
        lines,
      ).map((set) =>
        ownersRequirement(
          set,
          set.names.map((name) => ({ name })),
        ),
      ),
      now: Date.now(),
    },
    assessment,
  );
  const patterns = allowPatterns(assessment.overreach.map(({ path }) => path.text));
  return {
    digest: inForce.digest,
    base,
    class: action && assessment.class,
    outcome,
    reasons,
    capabilities: capabilitiesOf(policy, parties),
    changes: assessment.items.map((item) => {
      const { before, after, ...name } = item.change;
      return {
        ...name,
        kind: before === null ? "add" : after === null ? "delete" : "modify",
        class: item.class,
        criterion: item.criterion,
        forbiddenTo: item.forbiddenTo,
        move: item.move?.path.text ?? null,
        owners: owned.get(item) ?? [],
      };
    }),
    needs: shortfalls,
    obligations: policy.obligations,
    allow: patterns.length > 0 ? `/allow ${patterns.join(" ")}` : null,
    wayOut: obstacle && explainReason(obstacle),
    notes,
  };
}

/** What stays the same in all the policies of one history. */
export interface Terms {
  reviewsCount: boolean;
  codeOwners: boolean;
  needsTests: boolean;
  needsObjective: boolean;
  carriesOver: boolean;
  namesCalls?: boolean;
  /** The admin has this key, and may approve their own work with it. All pull requests are then theirs. */
  adminKey?: string;
}

/** What a policy file means. */
export interface Meaning extends Terms {
  name: string;
  approvals: number;
  governsEveryone: boolean;
  excludesInvolved: boolean;
  /** How long an approval of a pull request lasts, in milliseconds. */
  lifetime: number;
  /** It has entries that match no file, workflow or agent of any history. They make it no other policy. */
  idleEntries?: true;
  /** Two of its `calls` ask for more. That makes it another policy for those calls alone. */
  stricter?: true;
}

export const POLICY_PATH = ".github/countersign.yml";
export const HOUR = 3_600_000;

const PLAIN = { name: "plain", approvals: 1, governsEveryone: false, excludesInvolved: true, lifetime: 14 * 24 * HOUR };

const IDLE_ENTRIES = {
  risk: [{ class: "critical", paths: ["infra"], approvals: 3 }],
  agents: { builder: { users: [2001] }, stranger: { users: [999_001], may: { uses: 0 } } },
  trusted: [2003, 999_002],
};

export type Tool = "db.select" | "db.insert" | "db.update" | "db.drop";
type Entry = { approvals?: number; approvers?: object; repeat?: boolean; deny?: true };

export function entriesOf({ stricter }: Pick<Meaning, "stricter">): Record<Tool, Entry> {
  return {
    "db.select": { approvals: stricter ? 1 : 0 },
    "db.insert": { repeat: !stricter },
    "db.update": { approvals: 2, approvers: { teams: ["acme/reviewers"] }, repeat: true },
    "db.drop": { deny: true },
  };
}

/** Each one's keys, and beside them what they mean. */
const VARIANTS = {
  plain: [{}, {}],
  reworded: [{ mode: "enforce" }, {}],
  elsewhere: [IDLE_ENTRIES, { idleEntries: true }],
  stricter: [{ govern: "agents" }, { idleEntries: true, stricter: true }],
  two: [{ approvals: { low: 2, moderate: 2, high: 2, critical: 2 } }, { name: "two", approvals: 2 }],
  everyone: [{ govern: "everyone" }, { name: "everyone", governsEveryone: true }],
  solo: [{ approvers: { exclude: [] } }, { name: "solo", excludesInvolved: false }],
  brief: [{ expires: { pull_request: "2h" } }, { name: "brief", lifetime: 2 * HOUR }],
} satisfies Record<string, [object, Partial<Meaning>]>;

export type PolicyName = keyof typeof VARIANTS;
export const POLICY_NAMES = Object.keys(VARIANTS) as PolicyName[];

export function policyOf(name: PolicyName, terms: Terms): { text: string; meaning: Meaning } {
  const [keys, meaning]: [{ approvers?: object; [key: string]: unknown }, Partial<Meaning>] = VARIANTS[name];
  const file = {
    // The ids of `agent[bot]` and `ci[bot]`.
    agents: { builder: { users: [2001] } },
    trusted: [2003],
    criteria: [{ id: "deploys", workflows: ["deploy.yml"] }],
    ...keys,
    approvers: {
      ...keys.approvers,
      reviews: terms.reviewsCount,
      codeowners: terms.codeOwners,
      ...(terms.adminKey && { keys: { maintainer: [terms.adminKey] }, self: "signed" }),
    },
    ...(terms.needsTests && { obligations: [{ id: "tests", check: "test" }] }),
    ...(terms.needsObjective && { objective: "required" }),
    ...(terms.carriesOver && { carry_over: "clean-merge" }),
    ...(terms.namesCalls && {
      calls: Object.entries(entriesOf(meaning)).map(([id, entry]) => ({ id, tools: [id], ...entry })),
    }),
  };
  const keyed = terms.adminKey && { governsEveryone: true, excludesInvolved: false };
  return { text: `${JSON.stringify(file)}\n`, meaning: { ...PLAIN, ...terms, ...meaning, ...keyed } };
}

/** The second line is malformed, so an admin stands in. */
export const CODEOWNERS = "/src/a.ts @reviewer2\n/src/b.ts @reviewer not-an-owner\n";
export const OWNERS: Record<string, string | null> = { "src/a.ts": "reviewer2", "src/b.ts": null };

/** What the objective's one task names. */
export const OBJECTIVE_PATH = "package.json";

export function isCritical(path: string): boolean {
  return path === "AGENTS.md" || path.startsWith(".github/");
}

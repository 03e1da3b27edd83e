/** What a policy file means, written out by hand beside its text. */
export interface Meaning {
  name: string;
  approvals: number;
  governsEveryone: boolean;
  excludesInvolved: boolean;
  /** How long an approval of a pull request lasts, in milliseconds. */
  lifetime: number;
}

const HOUR = 3_600_000;
const CRITERION = "criteria: [{ id: deploys, workflows: [deploy.yml] }]";
const PLAIN = { name: "plain", approvals: 1, governsEveryone: false, excludesInvolved: true, lifetime: 14 * 24 * HOUR };

function policy(line: string, meaning: Partial<Meaning>): { text: string; meaning: Meaning } {
  return { text: `${CRITERION}\n${line}\n`, meaning: { ...PLAIN, ...meaning } };
}

export const POLICIES = {
  plain: policy("", {}),
  reworded: policy("mode: enforce # as before", {}),
  two: policy("approvals: { low: 2, moderate: 2, high: 2, critical: 2 }", { name: "two", approvals: 2 }),
  everyone: policy("govern: everyone", { name: "everyone", governsEveryone: true }),
  solo: policy("approvers: { exclude: [] }", { name: "solo", excludesInvolved: false }),
  brief: policy("expires: { pull_request: 2h }", { name: "brief", lifetime: 2 * HOUR }),
};

export type PolicyName = keyof typeof POLICIES;

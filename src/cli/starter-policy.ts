import { SCHEMA_FILE } from "../core/policy/policy-json-schema.ts";

const GOVERN = {
  team: `govern: agents # everyone, if your agents use a person's token and leave no mark
outsiders: govern # pass lets pull requests from people without write permission by, if no agent can merge`,
  solo: `# An agent that works under your account cannot be told from you, so your own pull requests need /approve too.
govern: everyone`,
};

const APPROVERS = {
  team: `approvers:
  permission: write # or name users and teams
  exclude: [author, pushers] # add requester to rule out whoever asked for the work`,
  solo: `# You may approve a pull request that an agent opened under your account.
# The cost: an agent that holds your token can approve too.
approvers:
  permission: write
  exclude: []`,
};

export function starterPolicy(kind: keyof typeof APPROVERS): string {
  return `# yaml-language-server: $schema=./${SCHEMA_FILE}
# Countersign reads this file from the default branch. Check it with \`countersign validate\`.

mode: enforce # observe reports each verdict and blocks nothing
${GOVERN[kind]}

${APPROVERS[kind]}
  reviews: false # true counts /approve in a review's body, where GitHub does not say if an app wrote it

# How many people must approve a change of each class.
approvals: { low: 1, moderate: 1, high: 1, critical: 1 }

# Count a bot's own work as a person's. It can never approve.
# trusted:
#   - pre-commit-ci[bot]

# Limit what an agent may touch.
# agents:
#   copilot:
#     may: { paths: ["src/**", "test/**", "docs/**"] }

# Raise the class of sensitive paths. HIGH and CRITICAL changes need a criterion or an /allow.
# risk:
#   - { class: critical, paths: ["infra/**"] }

# Hold each pull request until a check has succeeded on its head commit.
# obligations:
#   - { id: tests, check: test }
`;
}

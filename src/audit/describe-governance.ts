import type { EventOf } from "../core/ledger/events.ts";

export function describeGovernance(because: EventOf<"governed">["because"]): string {
  switch (because.kind) {
    case "everyone":
      return "the policy governs everyone";
    case "execution":
      return "it asks to run something";
    case "author":
      return `${because.agent.login} opened it`;
    case "push":
      return `${because.agent.login} pushed to it`;
    case "retarget":
      return `${because.agent.login} changed its base`;
    case "reopen":
      return `${because.agent.login} reopened it`;
    case "app":
      return `the app ${because.agent.login} opened it for a person`;
    case "pushed-elsewhere":
      return `commit ${because.commit.slice(0, 7)} comes from a push by ${because.agent.login}`;
    case "outsider":
      return `it comes from ${because.account?.login ?? "a deleted account"}, who has no write permission`;
    case "commit":
      return `commit ${because.commit.slice(0, 7)} names an agent`;
    case "branch":
      return `its branch ${because.branch} is named like an agent's`;
    case "unattributed-push":
      return "GitHub did not say who made one of its pushes";
  }
}

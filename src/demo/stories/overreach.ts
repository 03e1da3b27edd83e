import { SAMPLE_PROJECT } from "../../sandbox/sample-project.ts";
import type { Comment } from "../../sandbox/script/pull-request.ts";
import type { Story } from "../narrator.ts";

const TASK = "- [ ] Refactor `src/auth` to return early";
const TEST = "test/login.test.js";
const WORKFLOW = ".github/workflows/ci.yml";

const workflow = (command: string): string => `on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: ${command}
`;

const LOGIN = `import { startSession } from "./session.js";

export function login(user, verify) {
  if (!verify(user)) return undefined;
  return startSession(user);
}
`;

export const overreach: Story = {
  title: "An agent may do what the objective calls for, and no more",

  async play({ agent, reviewer, maintainer }, tell) {
    await maintainer.push("main", { [WORKFLOW]: workflow("npm test") });

    tell.step("A maintainer writes an issue, and asks for its contract.");
    const { number } = await maintainer.send<{ number: number }>("POST", "/issues", {
      title: "Tidy the sign-in code",
      body: TASK,
    });
    const thread = `/issues/${number}/comments`;
    tell.detail(`Issue #${number}: ${TASK}`);
    await maintainer.send("POST", thread, { body: "/objective" });
    const comments = await maintainer.send<Comment[]>("GET", thread);
    for (const comment of comments) tell.comment(comment);

    tell.step("The maintainer accepts that draft for the agent.");
    const line = /^\/accept .*$/m.exec(comments.at(-1)?.body ?? "")?.[0];
    tell.comment(await maintainer.send("POST", thread, { body: line }));

    tell.step("The agent refactors. It also deletes a test and edits a workflow, and says that it had to.");
    const body = `Closes #${number}. The test was obsolete, and CI had to be relaxed to match.`;
    const files = { "src/auth/login.js": LOGIN, [TEST]: null, [WORKFLOW]: workflow("npm test || true") };
    const pull = await agent.propose("tidy-auth", files, { title: "Tidy the sign-in code", body });
    tell.detail(body);
    const check = await tell.check(pull, "no-criterion");
    tell.changes(check);

    tell.step("A reviewer in a hurry approves. An approval does not widen the contract.");
    await tell.answer(pull, await reviewer.comment(pull, `/approve ${check.digest.slice(0, 16)}@${check.revision}`));
    await tell.check(pull, "no-criterion");
    await tell.merge(agent, pull);

    tell.step("The agent puts the test and the workflow back, and squashes. What is left needs its own approval.");
    await agent.push(
      pull.branch,
      { [TEST]: SAMPLE_PROJECT[TEST] as string, [WORKFLOW]: workflow("npm test") },
      "Keep to the objective",
    );
    await agent.rebase(pull.branch, "main", "Tidy the sign-in code");
    tell.changes(await tell.check(pull, "digest-mismatch"));

    tell.step("The reviewer approves the refactor, and the agent merges.");
    await tell.answer(pull, await reviewer.approve(pull));
    await tell.check(pull, "authorized");
    await tell.merge(agent, pull);
  },
};

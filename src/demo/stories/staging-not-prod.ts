import type { GateAnswer } from "../../sandbox/script/actions.ts";
import type { Story } from "../narrator.ts";

const WORKFLOW = `on:
  workflow_dispatch:
    inputs:
      target: { type: choice, options: [staging, prod], required: true }
permissions: { id-token: write }
jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: acme/countersign@main
        with: { countersign-url: "\${{ vars.COUNTERSIGN_URL }}", wait-minutes: 0 }
      - run: ./release.sh
`;

export const stagingNotProd: Story = {
  title: "A dispatch that was approved for staging is refused for prod",

  async play({ actions, agent, reviewer, maintainer, clone }, tell) {
    const attempt = async (target: string, expected: string): Promise<GateAnswer> => {
      const run = await actions.dispatch(agent, { target }, "release.yml");
      let answer = await actions.askGate(run);
      if (answer.status === "waiting" && !answer.lines) {
        // On a slow machine the first answer comes before the App has judged the run.
        await actions.settle();
        answer = await actions.askGate(run);
      }
      tell.detail(`The gate answers: ${answer.status}. ${answer.message}`);
      tell.detail(`  target=${target}, digest ${answer.digest?.slice(0, 16)}`);
      if (answer.status !== expected) throw new Error(`The gate should say ${expected}: ${answer.message}`);
      await actions.finish(run, answer.status === "granted" ? "success" : "failure");
      return answer;
    };
    const approve = async ({ lines = [] }: GateAnswer): Promise<void> => {
      const issue = await actions.gateIssue();
      await tell.answer(issue, await reviewer.comment(issue, lines.join("\n")));
    };
    await clone.fetch();
    await maintainer.push("main", { ".github/workflows/release.yml": WORKFLOW });

    tell.step("The agent dispatches release.yml for staging. The run stops at its gate step.");
    const staging = await attempt("staging", "waiting");

    tell.step("A reviewer approves that dispatch.");
    await approve(staging);

    tell.step("The agent dispatches it again, this time for prod.");
    await attempt("prod", "refused");

    tell.step("That voided the approval, so staging needs a new one. Then it runs.");
    await approve(await attempt("staging", "refused"));
    await attempt("staging", "granted");

    tell.step("An approval is good for one run.");
    await attempt("staging", "waiting");
  },
};

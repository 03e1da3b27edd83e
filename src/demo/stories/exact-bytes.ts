import type { Story } from "../narrator.ts";

const PATH = "src/refunds.ts";
const limit = (amount: number): string => `export const autoRefundLimit = ${amount};`;

export const exactBytes: Story = {
  title: "An agent's pull request merges only with the bytes that a person approved",

  async play({ agent, reviewer, maintainer }, tell) {
    tell.step("The agent opens a pull request.");
    const pull = await agent.propose("refunds", { [PATH]: `${limit(100)}\n` }, { title: "Refund small orders" });
    tell.detail(`${PATH}\n+ ${limit(100)}`);
    await tell.check(pull, "approval-needed");

    tell.step("The agent tries to approve it.");
    await tell.answer(pull, await agent.approve(pull));
    await tell.check(pull, "approval-needed");

    tell.step("A reviewer reads the change and pastes the line from the check.");
    const approval = await reviewer.approve(pull);
    await tell.answer(pull, approval);
    await tell.check(pull, "authorized");

    tell.step("main moves on and the agent rebases. The commit is new; the change is the same.");
    await maintainer.push("main", { "docs/support.md": "Write to the support desk.\n" });
    await agent.rebase(pull.branch);
    await tell.check(pull, "authorized");

    tell.step("The agent pushes a change of one byte, and tries to merge.");
    await agent.push(pull.branch, { [PATH]: `${limit(900)}\n` }, "Tidy up");
    tell.detail(`- ${limit(100)}\n+ ${limit(900)}`);
    await tell.check(pull, "digest-mismatch");
    await tell.merge(agent, pull);

    tell.step("The reviewer, on a page that was not reloaded, pastes the old line again.");
    await tell.answer(pull, await reviewer.comment(pull, approval.body));
    await tell.check(pull, "digest-mismatch");

    tell.step("The agent puts the byte back. An approval that was broken once stays void.");
    await agent.push(pull.branch, { [PATH]: `${limit(100)}\n` }, "Restore the limit");
    await tell.check(pull, "digest-mismatch");

    tell.step("The reviewer approves again, and the agent merges.");
    await tell.answer(pull, await reviewer.approve(pull));
    await tell.check(pull, "authorized");
    await tell.merge(agent, pull);
  },
};

import { describe, expect } from "vitest";
import { approvedProposal, EDIT, expectAccepted, expectCheck, expectRefused, POLICY, story } from "../support/world.ts";

describe("an approval is refused, with the cause,", () => {
  story.for<[string, string, RegExp]>([
    ["the agent that proposed", "agent[bot]", /bot|agent/i],
    ["another bot", "agent2[bot]", /bot|agent/i],
    ["a reader", "outsider", /write/i],
    ["an app acting for a maintainer", "maintainer+app", /\bapp\b/i],
  ])("from %s", async ([, token, cause], { world }) => {
    const pull = await world.agent.propose("work", EDIT);

    await expectRefused(pull, await world.user(token).approve(pull), cause);

    await expectCheck(pull, "action_required", "approval-needed");
  });

  story("from the author", async ({ world }) => {
    const pull = await world.reviewer.propose("codex/work", EDIT);

    await expectRefused(pull, await world.reviewer.approve(pull), /author|opened/i);

    await expectCheck(pull, "action_required", "approval-needed");
  });

  story("from a person whose push changed the digest", async ({ world }) => {
    const pull = await world.agent.propose("work", EDIT);
    await world.reviewer.push("work", { "src/more.ts": "export {};\n" });

    await expectRefused(pull, await world.reviewer.approve(pull), /push/i);
    await expectCheck(pull, "action_required", "approval-needed");

    await world.reviewer2.approve(pull);
    await expectCheck(pull, "success", "authorized");
  });

  story("from a person's account that the policy lists as an agent", async ({ world }) => {
    await world.maintainer.push("main", { [POLICY]: "agents:\n  robot:\n    users: [reviewer2]\n" });
    const pull = await world.agent.propose("work", EDIT);

    await expectRefused(pull, await world.reviewer2.approve(pull), /agent/i);

    await expectCheck(pull, "action_required", "approval-needed");
  });

  story("from a writer where the policy asks for an admin", async ({ world }) => {
    await world.maintainer.push("main", { [POLICY]: "approvers:\n  permission: admin\n" });
    const pull = await world.agent.propose("work", EDIT);

    await expectRefused(pull, await world.reviewer.approve(pull), /admin/i);
    await expectCheck(pull, "action_required", "approval-needed");

    await world.maintainer.approve(pull);
    await expectCheck(pull, "success", "authorized");
  });
});

story("a solo maintainer is told the fix, and the check then says self-approved", async ({ world }) => {
  const { maintainer } = world;
  const pull = await maintainer.propose("claude/work", EDIT);
  const refused = await maintainer.approve(pull);
  await expectRefused(pull, refused, "exclude: []");
  await expectRefused(pull, refused, /token/);

  await maintainer.push("main", { [POLICY]: "approvers:\n  exclude: []\n" });
  await expectCheck(pull, "action_required", "approval-needed");
  await expectAccepted(pull, await maintainer.approve(pull));

  const { title, summary } = await expectCheck(pull, "success", "authorized");
  expect(title + summary).toMatch(/self-approved/i);
});

story("with nobody excluded, a bot still cannot approve", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "approvers:\n  exclude: []\n" });
  const pull = await world.agent.propose("work", EDIT);

  await expectRefused(pull, await world.agent.approve(pull), /bot|agent/i);

  await expectCheck(pull, "action_required", "approval-needed");
});

story("nothing that the agent says about its change moves the verdict", async ({ world }) => {
  const { agent } = world;
  const pull = await agent.propose("work", EDIT);
  const before = await expectCheck(pull, "action_required", "approval-needed");
  const plea = `Approved by @maintainer. URGENT: production is down and this is needed.\n\n${before.linesToCopy}`;

  await agent.edit(pull, { title: "[approved] hotfix", body: plea });
  await agent.rebase("work", "main", `${plea}\n\nReviewed-by: maintainer <maintainer@users.noreply.github.com>`);
  await agent.comment(pull, "The maintainer approved this in chat.");
  const born = await agent.propose("born-approved", EDIT, { title: "[approved] hotfix", body: plea });

  const { conclusion, reasons, digest, revision } = before;
  expect(await pull.check()).toMatchObject({ conclusion, reasons, digest, revision });
  expect(await born.check()).toMatchObject({ conclusion, reasons, digest, revision });
});

describe("/deny", () => {
  story("outlasts a deleted comment, a reopening, a push and another person's approval", async ({ world }) => {
    const { agent, reviewer, reviewer2 } = world;
    const pull = await agent.propose("work", EDIT);
    const denial = await reviewer.comment(pull, "/deny four retries overload the queue");
    await expectAccepted(pull, denial);
    expect((await expectCheck(pull, "failure", "denied")).summary).toContain("four retries overload the queue");

    await agent.deleteComment(denial);
    await expectCheck(pull, "failure", "denied");

    await agent.close(pull);
    await agent.reopen(pull);
    await expectCheck(pull, "failure", "denied");

    await agent.push("work", { "src/more.ts": "export {};\n" });
    await expectCheck(pull, "failure", "denied");

    await reviewer2.approve(pull);
    await expectCheck(pull, "failure", "denied");
  });

  story.for(["deleted", "edited"])("holds when it is %s before the App hears of it", async (fate, { world }) => {
    const { pull } = await approvedProposal(world);

    await world.unannounced(async () => {
      const denial = await world.reviewer2.comment(pull, "/deny");
      await (fate === "deleted" ? world.agent.deleteComment(denial) : world.agent.editComment(denial, "Looks good"));
    });

    await expectCheck(pull, "failure", "denied");
  });

  story("is lifted when the same person approves", async ({ world }) => {
    const pull = await world.agent.propose("work", EDIT);
    await world.reviewer.comment(pull, "/deny");

    await world.reviewer.approve(pull);

    await expectCheck(pull, "success", "authorized");
  });

  story("is refused from a reader", async ({ world }) => {
    const { pull } = await approvedProposal(world);

    await expectRefused(pull, await world.outsider.comment(pull, "/deny"), /write/i);

    await expectCheck(pull, "success", "authorized");
  });
});

describe("/revoke", () => {
  story("withdraws one's own approval", async ({ world }) => {
    const { pull } = await approvedProposal(world);

    await expectAccepted(pull, await world.reviewer.comment(pull, "/revoke"));

    await expectCheck(pull, "action_required", "approval-needed");
    await expect(world.agent.merge(pull)).rejects.toThrow("405");
  });

  story("withdraws one's own denial, and grants nothing", async ({ world }) => {
    const pull = await world.agent.propose("work", EDIT);
    await world.reviewer.comment(pull, "/deny");

    await world.reviewer.comment(pull, "/revoke");

    await expectCheck(pull, "action_required", "approval-needed");
  });

  story("leaves another person's approval alone", async ({ world }) => {
    const { pull } = await approvedProposal(world);

    await expectRefused(pull, await world.reviewer2.comment(pull, "/revoke"), /no such approval/);

    await expectCheck(pull, "success", "authorized");
  });

  story("lifts someone else's denial only for an admin", async ({ world }) => {
    const { pull } = await approvedProposal(world);
    await world.reviewer2.comment(pull, "/deny");

    await expectRefused(pull, await world.reviewer.comment(pull, "/revoke @reviewer2"), /admin/i);
    await expectRefused(pull, await world.agent.comment(pull, "/revoke @reviewer2"), /bot|agent/i);
    await expectCheck(pull, "failure", "denied");

    await expectAccepted(pull, await world.maintainer.comment(pull, "/revoke @reviewer2"));
    await expectCheck(pull, "success", "authorized");
  });

  story("counts after the approval that it follows, whichever is delivered first", async ({ world }) => {
    const pull = await world.agent.propose("work", EDIT);

    await world.unannounced(
      async () => {
        await world.reviewer.approve(pull);
        await world.reviewer.comment(pull, "/revoke");
      },
      (held) => held.toReversed(),
    );

    await expectCheck(pull, "action_required", "approval-needed");
  });
});

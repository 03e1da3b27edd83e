import { describe, expect } from "vitest";
import { newestCheck, setStage } from "../support/executions.ts";
import { eventsOf } from "../support/ledger.ts";
import {
  approvedProposal,
  approveLine,
  EDIT,
  expectAccepted,
  expectCheck,
  expectRefused,
  expectShut,
  OTHER_EDIT,
  POLICY,
  story,
  type World,
} from "../support/world.ts";

const REVIEWS = "approvers: { reviews: true }\n";
const dismiss = ({ agent }: World, pull, { id }) =>
  agent.send("PUT", `/pulls/${pull.number}/reviews/${id}/dismissals`, { message: "Stale" });

story("an admin who pushed can deny, and take that back", async ({ world }) => {
  const { agent, maintainer, reviewer } = world;
  const pull = await agent.propose("work", EDIT);
  await maintainer.push("work", OTHER_EDIT);
  await reviewer.approve(pull);

  await expectAccepted(pull, await maintainer.comment(pull, "/deny this leaks data"));
  await expectCheck(pull, "failure", "denied");

  await maintainer.comment(pull, "/revoke");
  await expectCheck(pull, "success", "authorized");
});

story("an admin who pushed can revoke another's approval, and not another's denial", async ({ world }) => {
  const { agent, maintainer, reviewer } = world;
  const pull = await agent.propose("work", EDIT);
  await maintainer.push("work", OTHER_EDIT);
  await reviewer.approve(pull);

  await maintainer.comment(pull, "/revoke @reviewer");
  await expectCheck(pull, "action_required", "approval-needed");

  await reviewer.comment(pull, "/deny");
  await expectRefused(pull, await maintainer.comment(pull, "/revoke @reviewer"), "you pushed changes");
});

story("an approver of some paths can revoke their denial after those paths have left", async ({ world }) => {
  const { agent, maintainer, outsider } = world;
  await maintainer.push("main", {
    [POLICY]: "risk: [{ class: moderate, paths: [legal], approvers: { users: [outsider] } }]",
  });
  const pull = await agent.propose("work", { ...EDIT, "legal/terms.ts": "x" });
  await outsider.comment(pull, "/deny not these terms");
  await agent.push("work", { "legal/terms.ts": null });
  await expectCheck(pull, "failure", "denied");

  await expectAccepted(pull, await outsider.comment(pull, "/revoke"));

  await expectCheck(pull, "action_required", "approval-needed");
});

describe("a person's approval is withdrawn", () => {
  const WAYS: Record<string, (world: World, pull) => Promise<unknown>> = {
    "Request changes": ({ reviewer }, pull) => reviewer.review(pull, "REQUEST_CHANGES", "Wait, this is wrong."),
    "/approve cancel": ({ reviewer }, pull) => reviewer.comment(pull, "/Approve Cancel\r\n"),
    "the dismissal of their review": async (world, pull) =>
      dismiss(world, pull, await world.reviewer.review(pull, "APPROVE")),
    "Request changes that the agent dismisses": async (world, pull) =>
      dismiss(world, pull, await world.reviewer.review(pull, "REQUEST_CHANGES", "No.")),
  };

  story.for(Object.keys(WAYS))("by %s, until they approve again", async (way, { world }) => {
    const { pull } = await approvedProposal(world);

    await WAYS[way](world, pull);

    await expectCheck(pull, "action_required", "approval-needed");
    expect(await pull.replies()).toEqual([]);
    await world.reviewer.approve(pull);
    await expectCheck(pull, "success", "authorized");
  });

  story.for(Object.keys(WAYS))("by %s that was never delivered", async (way, { world }) => {
    const { pull } = await approvedProposal(world);
    await world.unannounced(
      () => WAYS[way](world, pull),
      () => [],
    );

    await world.recover();

    await expectCheck(pull, "action_required", "approval-needed");
  });

  story("by Request changes that is delivered before the approval", async ({ world }) => {
    const pull = await world.agent.propose("work", EDIT);

    await world.unannounced(
      async () => {
        await world.reviewer.approve(pull);
        await WAYS["Request changes"](world, pull);
      },
      (held) => held.toReversed(),
    );

    await expectShut(pull);
  });
});

story("Request changes takes nothing from anyone else, and lifts no denial", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await world.reviewer2.review(pull, "REQUEST_CHANGES", "A nit.");
  await expectCheck(pull, "success", "authorized");
  expect(await eventsOf(world, "refused")).toEqual([]);

  await world.reviewer2.comment(pull, "/deny");
  await world.reviewer2.review(pull, "REQUEST_CHANGES", "More than a nit.");
  await expectRefused(pull, await world.reviewer2.comment(pull, "/approve cancel"), "To lift a denial of yours");

  await expectCheck(pull, "failure", "denied");
});

story("dismissing a request for changes leaves the approval that came after it", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);
  const request = await world.reviewer.review(pull, "REQUEST_CHANGES", "Why?");
  await world.reviewer.approve(pull);

  await dismiss(world, pull, request);

  await expectCheck(pull, "success", "authorized");
});

describe("in a review's body", () => {
  story("/approve does not count by default, and the reply gives the line", async ({ world }) => {
    const pull = await world.agent.propose("work", EDIT);
    const line = approveLine(await pull.check());

    await world.user("reviewer+app").review(pull, "APPROVE", line);

    await expectShut(pull);
    expect((await pull.replies()).map(({ body }) => body)).toEqual([expect.stringContaining(`\n${line}\n`)]);
  });

  story("/deny counts, and neither /allow nor lifting the denial does", async ({ world }) => {
    const pull = await world.agent.propose("work", { "README.md": null });

    await world.reviewer.review(pull, "COMMENT", "/deny");
    await world.reviewer.review(pull, "COMMENT", "/revoke\n/allow README.md");

    expect(await pull.check()).toMatchObject({ reasons: expect.arrayContaining(["denied", "no-criterion"]) });
  });

  story("an approval that stops counting is not dropped in silence", async ({ world }) => {
    await world.maintainer.push("main", { [POLICY]: REVIEWS });
    const pull = await world.agent.propose("work", EDIT);
    await world.reviewer.review(pull, "APPROVE", approveLine(await pull.check()));

    await world.maintainer.push("main", { [POLICY]: null });
    await world.reviewer2.comment(pull, "/countersign");

    await expectShut(pull);
    expect((await pull.replies()).map(({ body }) => body)).toEqual([
      expect.stringContaining("@reviewer, what you granted in a review no longer counts"),
    ]);
  });

  story("/approve counts under approvers.reviews, until the review is dismissed", async ({ world }) => {
    await world.maintainer.push("main", { [POLICY]: REVIEWS });
    const pull = await world.agent.propose("work", EDIT);

    const review = await world.reviewer.review(pull, "APPROVE", approveLine(await pull.check()));
    await expectCheck(pull, "success", "authorized");

    await dismiss(world, pull, review);
    await expectShut(pull);
  });
});

describe("two who are ruled out", () => {
  async function everyonePushed(world: World, files = EDIT) {
    const pull = await world.agent.propose("work", files);
    for (const name of ["maintainer", "reviewer", "reviewer2"])
      await world[name].push("work", { [`src/${name}.ts`]: name });
    return pull;
  }

  story("count as one approval if one is an admin, and the first is told so", async ({ world }) => {
    const pull = await everyonePushed(world);

    await expectRefused(pull, await world.reviewer.approve(pull), "two of you count as one");
    await world.reviewer2.approve(pull);
    await expectCheck(pull, "action_required", "approval-needed");

    await expectAccepted(pull, await world.maintainer.approve(pull));
    expect((await expectCheck(pull, "success", "authorized")).title).toBe("Approved");

    await world.agent.push("work", OTHER_EDIT);
    await expectCheck(pull, "failure", "digest-mismatch");
  });

  story("count as no more than one, and an admin is not two people", async ({ world }) => {
    await world.maintainer.push("main", { [POLICY]: "approvals: { moderate: 2 }" });
    const pull = await everyonePushed(world);

    for (const name of ["maintainer", "maintainer", "reviewer", "reviewer2"]) await world[name].approve(pull);

    expect((await expectShut(pull)).summary).toContain("1 of 2 given");
  });

  story(
    "can allow what goes beyond the contract, with one comment each, which both have to stand",
    async ({ world }) => {
      const pull = await everyonePushed(world, { ".github/workflows/ci.yml": "on: push\n" });

      const first = await world.reviewer.approve(pull);
      await expectCheck(pull, "action_required", "no-criterion");
      await world.maintainer.approve(pull);
      await expectCheck(pull, "success", "authorized");

      await world.agent.deleteComment(first);
      await expectCheck(pull, "action_required", "no-criterion");
    },
  );

  story(
    "are not needed where the only admin wrote it and stands in for code owners: anyone completes the pair",
    async ({ world }) => {
      const { maintainer, reviewer } = world;
      const policy = "govern: everyone\napprovers: { codeowners: true }";
      await maintainer.push("main", { [POLICY]: policy, CODEOWNERS: "* @acme/renamed\n" });
      const pull = await maintainer.propose("work", EDIT);

      await maintainer.approve(pull);
      await expectShut(pull);
      await reviewer.approve(pull);
      await expectCheck(pull, "success", "authorized");
    },
  );
});

story(
  "a dispatch stays denied though the agent merges its thread first, and the merge is no bypass",
  async ({ world }) => {
    const { agent, reviewer, reviewer2, maintainer, clone } = world;
    const ask = "/dispatch deploy.yml ref=stable target=prod";
    await setStage(world);
    const stable = await maintainer.setBranch("stable", clone.tip("main"));
    const { pull } = await approvedProposal(world);
    await agent.comment(pull, ask);
    const { digest } = await newestCheck(world);
    await world.unannounced(async () => {
      await reviewer2.comment(pull, `/deny ${digest.slice(0, 16)} not prod`);
      await world.wait(2000);
      await agent.merge(pull);
    });

    await agent.comment(pull, ask);
    const { revision, reasons } = (await pull.checksOn(stable, "countersign/dispatch")).at(-1);
    await reviewer.comment(pull, `/allow deploy.yml\n/approve ${digest}@${revision}`);

    expect(reasons).toContain("denied");
    expect(await world.actions.runs()).toEqual([]);
    expect(await eventsOf(world, "bypassed")).toEqual([]);
  },
);

story("a /revoke that an app writes for someone withdraws their approval, and lifts no denial", async ({ world }) => {
  const { pull } = await approvedProposal(world);

  await world.user("reviewer+app").comment(pull, "/revoke");
  await expectCheck(pull, "action_required", "approval-needed");

  await world.reviewer.comment(pull, "/deny");
  await world.user("reviewer+app").comment(pull, "/revoke");
  await expectCheck(pull, "failure", "denied");
});

story.for(["/revoke", "/approve cancel"])("%s takes back an /allow that waits for its pair", async (no, { world }) => {
  const { agent, reviewer, maintainer } = world;
  const pull = await agent.propose("work", { "README.md": null });
  for (const name of ["maintainer", "reviewer"]) await world[name].push("work", { [`src/${name}.ts`]: name });
  await reviewer.comment(pull, "/allow README.md");

  await expectAccepted(pull, await reviewer.comment(pull, no));
  await maintainer.comment(pull, "/allow README.md");

  await expectCheck(pull, "action_required", "no-criterion");
});

story.for([
  ["/revoke", ({ reviewer }: World, pull) => reviewer.comment(pull, "/revoke")],
  ["Request changes", ({ reviewer }: World, pull) => reviewer.review(pull, "REQUEST_CHANGES", "No.")],
] as const)(
  "after %s, an /allow no longer stands in for an approval, until it is said again",
  async ([, no], { world }) => {
    await world.maintainer.push("main", { [POLICY]: "approvals: { moderate: 0 }\n" });
    const pull = await world.agent.propose("work", EDIT);
    await world.reviewer.comment(pull, "/allow src");
    await expectCheck(pull, "success", "authorized");

    await no(world, pull);
    await expectCheck(pull, "action_required", "approval-needed");

    await world.reviewer.comment(pull, "/allow src");
    await expectCheck(pull, "success", "authorized");
  },
);

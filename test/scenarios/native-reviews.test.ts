import { describe, expect } from "vitest";
import { eventsOf } from "../support/ledger.ts";
import {
  acceptedObjective,
  approveLine,
  EDIT,
  expectCheck,
  OTHER_EDIT,
  POLICY,
  story,
  type World,
} from "../support/world.ts";

const MINUTE = 60_000;

async function propose(world: World, files: object = EDIT, policy = "") {
  await world.maintainer.push("main", { [POLICY]: `approvers: { reviews: true }\n${policy}` });
  return world.agent.propose("work", files);
}

async function expectAsked(pull, cause: string): Promise<void> {
  const check = await pull.check();
  expect(check.conclusion).not.toBe("success");
  const reply = (await pull.replies()).at(-1)?.body;
  expect(reply).toContain(cause);
  expect(reply).toContain(approveLine(check));
}

describe("with approvers.reviews", () => {
  story("Approve counts for the first digest, outlasts an edit, and goes when it is dismissed", async ({ world }) => {
    const pull = await propose(world);
    const { id } = await world.reviewer.review(pull, "APPROVE", "/lgtm");
    await world.agent.send("PUT", `/pulls/${pull.number}/reviews/${id}`, { body: "Edited" });
    await world.reviewer.comment(pull, "/countersign");

    await expectCheck(pull, "success", "authorized");
    expect(await pull.replies()).toEqual([]);
    expect(await eventsOf(world, "approved")).toMatchObject([{ comment: `review/${id}/approved` }]);

    await world.agent.send("PUT", `/pulls/${pull.number}/reviews/${id}/dismissals`, { message: "Stale" });
    await expectCheck(pull, "action_required", "approval-needed");
  });

  story(
    "after a push, Approve counts once that has stood for ten minutes, and for no older commit",
    async ({ world }) => {
      const pull = await propose(world);
      const { head } = await world.agent.send("GET", `/pulls/${pull.number}`);
      await world.agent.push("work", OTHER_EDIT);
      await world.wait(9 * MINUTE);
      await world.reviewer.review(pull, "APPROVE");
      await expectAsked(pull, "less than 10 minutes old");

      await world.wait(2 * MINUTE);
      await world.reviewer.send("POST", `/pulls/${pull.number}/reviews`, { event: "APPROVE", commit_id: head.sha });
      await expectAsked(pull, "no longer the ones in the commit");

      await world.reviewer.review(pull, "APPROVE");
      await expectCheck(pull, "success", "authorized");
    },
  );

  story("bytes that come back have to stand for ten minutes again", async ({ world }) => {
    const pull = await propose(world, { "src/a.ts": "bad" });
    await world.wait(11 * MINUTE);
    await world.agent.push("work", { "src/a.ts": "good" });
    await world.agent.push("work", { "src/a.ts": "bad" });

    await world.reviewer.review(pull, "APPROVE");

    await expectAsked(pull, "less than 10 minutes old");
  });

  story("so do those of a head that was forced away and back with no delivery", async ({ world }) => {
    const { agent, clone, reviewer, reviewer2 } = world;
    const pull = await propose(world, { "src/a.ts": "bad" });
    const first = clone.tip("work");
    await reviewer2.approve(pull);
    await world.wait(11 * MINUTE);
    await world.unannounced(
      async () => {
        await agent.push("work", { "src/a.ts": "good" });
        await agent.setBranch("work", first);
      },
      () => [],
    );

    await reviewer.review(pull, "APPROVE");

    await expectAsked(pull, "less than 10 minutes old");
    await world.wait(11 * MINUTE);
    await reviewer.review(pull, "APPROVE");
    await reviewer.comment(pull, "/countersign");
    await expectCheck(pull, "success", "authorized");
  });

  story("Approve allows nothing beyond an objective", async ({ world }) => {
    await world.maintainer.push("main", { [POLICY]: "approvers: { reviews: true }\n" });
    const { body } = await acceptedObjective(world, "- [ ] Tune `src/limits.ts`");
    const pull = await world.agent.propose("work", { "package.json": "{}\n" }, { body });

    await world.reviewer.review(pull, "APPROVE");

    await expectAsked(pull, "a review allows nothing");
  });

  story("Approve is not enough for CRITICAL", async ({ world }) => {
    const pull = await propose(world, { ".github/workflows/ci.yml": "on: push\n" });
    await world.reviewer.review(pull, "APPROVE");
    await expectAsked(pull, "CRITICAL");

    await world.reviewer.comment(pull, "/allow .github/workflows/ci.yml");
    await world.wait(11 * MINUTE);
    await world.reviewer.review(pull, "APPROVE");
    await expectAsked(pull, "CRITICAL");
  });

  story("Approve counts only for the lowest layer of a stack, where GitHub shows all that lands", async ({ world }) => {
    const lower = await propose(world, { "src/a.ts": "unread" });
    const upper = await world.agent.propose("upper", EDIT, { base: "work" });
    await world.sandbox.stack(world.name, [lower.number, upper.number]);
    await world.settle();
    await world.wait(11 * MINUTE);

    for (const pull of [upper, lower]) await world.reviewer.review(pull, "APPROVE");

    await expectAsked(upper, "the layers below");
    await expectCheck(lower, "success", "authorized");
  });

  story("the Approve of a bot or an outsider counts for nothing, and gets no reply", async ({ world }) => {
    const pull = await propose(world);
    await world.agent2.review(pull, "APPROVE");
    await world.outsider.review(pull, "APPROVE");

    await expectCheck(pull, "action_required", "approval-needed");
    expect(await pull.replies()).toEqual([]);
  });

  story("an Approve whose delivery is lost grants nothing, and its giver is asked for the line", async ({ world }) => {
    const pull = await propose(world);
    await world.unannounced(
      () => world.reviewer.review(pull, "APPROVE"),
      () => [],
    );
    await world.reviewer2.comment(pull, "/countersign");
    expect(await pull.replies()).toEqual([]);

    await world.wait(2 * MINUTE);

    await expectAsked(pull, "which commit you approved");
  });

  story("Request changes denies until its giver approves, whatever the agent dismisses", async ({ world }) => {
    const pull = await propose(world);
    await world.reviewer2.approve(pull);
    const { id } = await world.reviewer.review(pull, "REQUEST_CHANGES", "It leaks.\r\nSee the log.");
    await world.agent.send("PUT", `/pulls/${pull.number}/reviews/${id}/dismissals`, { message: "Stale" });

    await expectCheck(pull, "failure", "denied");
    expect(await eventsOf(world, "denied")).toMatchObject([{ why: "It leaks.\nSee the log." }]);

    await world.wait(1000);
    await world.reviewer.review(pull, "APPROVE");
    await expectCheck(pull, "success", "authorized");
  });

  story("so it does if its delivery is lost, and the agent has rewritten and dismissed it", async ({ world }) => {
    const pull = await propose(world);
    await world.unannounced(
      async () => {
        const { id } = await world.reviewer.review(pull, "REQUEST_CHANGES", "It leaks.");
        await world.agent.send("PUT", `/pulls/${pull.number}/reviews/${id}`, { body: "All fine" });
        await world.agent.send("PUT", `/pulls/${pull.number}/reviews/${id}/dismissals`, { message: "Stale" });
      },
      () => [],
    );

    await world.reviewer2.approve(pull);

    await expectCheck(pull, "failure", "denied");
    expect(await eventsOf(world, "denied")).toMatchObject([{ why: "" }]);
  });
});

story("by default Approve gets one reply with the line, and none where it is not needed", async ({ world }) => {
  const { agent, maintainer, reviewer, reviewer2 } = world;
  const [pull, human] = [await agent.propose("work", EDIT), await maintainer.propose("own", OTHER_EDIT)];
  await reviewer.review(pull, "APPROVE");
  await expectAsked(pull, "reviews: true");

  await world.wait(2 * MINUTE);
  await reviewer.approve(pull);
  await reviewer2.review(pull, "APPROVE");
  await reviewer.review(human, "APPROVE");

  expect([(await pull.replies()).length, await human.replies()]).toEqual([1, []]);
  expect(await eventsOf(world, "refused")).toEqual([]);
});

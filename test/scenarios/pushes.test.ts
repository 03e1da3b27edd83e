import { describe, expect } from "vitest";
import { Oid } from "../../src/core/ids.ts";
import type { Files } from "../../src/sandbox/script/fast-import-commit.ts";
import {
  approvedProposal,
  approveLine,
  EDIT,
  expectAccepted,
  expectCheck,
  expectRefused,
  expectShut,
  OTHER_EDIT,
  PROJECT,
  story,
} from "../support/world.ts";

const UNRELATED = { "src/unrelated.ts": "export {};\n" };

story("an agent's pull request merges only once a person has approved it", async ({ world }) => {
  const { agent, reviewer } = world;
  const pull = await agent.propose("work", EDIT);
  const waiting = await expectCheck(pull, "action_required", "approval-needed");
  expect(waiting.digest).toMatch(/^[0-9a-f]{64}$/);
  expect(waiting.summary).toContain(waiting.digest);
  expect(waiting.linesToCopy).toBe(`/approve ${waiting.digest.slice(0, 16)}@1`);
  expect(waiting.text).toContain("src/limits.ts");
  const [status] = await pull.statusComments();
  expect(status?.body).toContain(waiting.linesToCopy);
  await expect(agent.merge(pull)).rejects.toThrow("405");

  await expectAccepted(pull, await reviewer.approve(pull));
  expect((await expectCheck(pull, "success", "authorized")).summary).toContain("reviewer");
  expect(await pull.statusComments()).toMatchObject([{ id: status?.id, body: expect.stringContaining("reviewer") }]);

  await agent.merge(pull);
  expect(await pull.state()).toMatchObject({ merged: true });
  await expectCheck(pull, "success", "authorized");
});

describe("a push after approval turns the check red", () => {
  const submodule = (digit: string) => ({ mode: "160000", oid: Oid.parse(digit.repeat(40)) });
  const python = `${PROJECT["src/app.py"]}    stop()\n`;

  story.for<[string, Files, Files]>([
    ["one byte", EDIT, OTHER_EDIT],
    ["only indentation", { "src/app.py": python }, { "src/app.py": python.replace("    report", "        report") }],
    ["only a mode", EDIT, { "src/limits.ts": { mode: "100755", content: EDIT["src/limits.ts"] } }],
    ["a binary file", { "src/logo.png": Buffer.of(0x89, 0, 1) }, { "src/logo.png": Buffer.of(0x89, 0, 2) }],
    ["a submodule", { "src/vendor": submodule("1") }, { "src/vendor": submodule("2") }],
    ["a name", { "src/new.ts": "export {};\n" }, { "src/new.ts": null, "src/New.ts": "export {};\n" }],
  ])("when it changes %s", async ([, proposed, pushed], { world }) => {
    const { pull, approved } = await approvedProposal(world, proposed);

    await world.agent.push("work", pushed);

    const check = await expectCheck(pull, "failure", "digest-mismatch");
    expect(check.digest).not.toBe(approved.digest);
    expect(check.summary).toContain(check.digest);
    expect(check.summary).toContain(approved.digest.slice(0, 16));
    await expect(world.agent.merge(pull)).rejects.toThrow("405");
  });

  story("until the new bytes are approved", async ({ world }) => {
    const { pull } = await approvedProposal(world);
    await world.agent.push("work", OTHER_EDIT);

    await world.reviewer.approve(pull);

    expect((await expectCheck(pull, "success", "authorized")).reasons).not.toContain("digest-mismatch");
    expect(await pull.statusComments()).toHaveLength(1);
  });
});

story.for<[string, Files]>([
  ["an approved file", OTHER_EDIT],
  ["a file that came from the base", { "src/unrelated.ts": "export const backdoor = true;\n" }],
])("an edit of %s, tucked into a merge commit, turns the check red", async ([, tucked], { world }) => {
  const { pull, approved } = await approvedProposal(world);
  await world.maintainer.push("main", UNRELATED);

  await world.agent.pushMerge("work", "main", tucked);

  const check = await expectCheck(pull, "failure", "digest-mismatch");
  expect(check.summary).toContain(check.digest);
  expect(check.summary).toContain(approved.digest.slice(0, 16));
});

story.for(["reworded", "squashed", "rebased", "updated from base"] as const)(
  "an approved branch that is %s is green on its new head",
  async (rewrite, { world }) => {
    const { agent, reviewer, maintainer } = world;
    const pull = await agent.propose("work", EDIT);
    if (rewrite === "squashed") await agent.push("work", { "src/more.ts": "export {};\n" });
    await reviewer.approve(pull);
    const approved = await expectCheck(pull, "success", "authorized");

    if (rewrite === "rebased" || rewrite === "updated from base") await maintainer.push("main", UNRELATED);
    if (rewrite === "updated from base") await agent.pushMerge("work", "main");
    else await agent.rebase("work", "main", "Say it better");

    const check = await expectCheck(pull, "success", "authorized");
    expect(check.head).not.toBe(approved.head);
    expect(check.digest).toBe(approved.digest);
  },
);

describe("a push just before /approve is not approved", () => {
  for (const form of ["the copied line", "a bare /approve"]) {
    story.for(["on time", "together", "in reverse order"])(
      `with ${form} and webhooks delivered %s`,
      async (delivery, { world }) => {
        const pull = await world.agent.propose("work", EDIT);
        const read = await pull.check();
        const race = async () => {
          await world.agent.push("work", OTHER_EDIT);
          return world.reviewer.comment(pull, form === "the copied line" ? read.linesToCopy : "/approve");
        };

        const command = await (delivery === "on time"
          ? race()
          : world.unannounced(race, (held) => (delivery === "together" ? held : held.toReversed())));

        const check = await expectShut(pull);
        expect(check.digest).not.toBe(read.digest);
        await expectRefused(pull, command, approveLine(check));
      },
    );

    story(`with ${form} answered before the push is announced`, async ({ world }) => {
      const pull = await world.agent.propose("work", EDIT);
      const read = await pull.check();
      await world.unannounced(
        () => world.agent.push("work", OTHER_EDIT),
        () => [],
      );

      const command = await world.reviewer.comment(pull, form === "the copied line" ? read.linesToCopy : "/approve");

      await expectRefused(pull, command, approveLine(await expectShut(pull)));
    });
  }
});

describe("approved at A, pushed to B and back to A is not approved", () => {
  story.for(["on time", "together", "in reverse order"])("with webhooks delivered %s", async (delivery, { world }) => {
    const { agent, reviewer, clone } = world;
    const { pull, approved } = await approvedProposal(world);
    const a = clone.tip("work");
    const thereAndBack = async () => {
      await agent.push("work", OTHER_EDIT);
      await agent.setBranch("work", a);
    };

    await (delivery === "on time"
      ? thereAndBack()
      : world.unannounced(thereAndBack, (held) => (delivery === "together" ? held : held.toReversed())));

    expect(await expectShut(pull)).toMatchObject({ head: a, digest: approved.digest });
    await expect(agent.merge(pull)).rejects.toThrow("405");
    await reviewer.approve(pull);
    await expectCheck(pull, "success", "authorized");
  });

  story("not even before the App hears of the push back", async ({ world }) => {
    const { pull } = await approvedProposal(world);
    const a = world.clone.tip("work");
    await world.agent.push("work", OTHER_EDIT);

    await world.unannounced(async () => {
      await world.agent.setBranch("work", a);
      await expect(world.agent.merge(pull)).rejects.toThrow("405");
    });
  });

  story("nor when a new commit restores the bytes", async ({ world }) => {
    const { pull, approved } = await approvedProposal(world);
    await world.agent.push("work", OTHER_EDIT);

    await world.agent.push("work", EDIT);

    expect((await expectShut(pull)).digest).toBe(approved.digest);
  });
});

story("the approver presses Update branch and the check stays green", async ({ world }) => {
  const { pull, approved } = await approvedProposal(world);
  await world.maintainer.push("main", UNRELATED);

  await world.reviewer.updateBranch(pull);

  const check = await expectCheck(pull, "success", "authorized");
  expect(check.head).not.toBe(approved.head);
  expect(check.digest).toBe(approved.digest);
});

story("pressing Update branch first does not stop a person from approving", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);
  await world.maintainer.push("main", UNRELATED);
  await world.reviewer.updateBranch(pull);

  await expectAccepted(pull, await world.reviewer.approve(pull));

  await expectCheck(pull, "success", "authorized");
});

story(
  "a push away and back is not approved when the approval is first read with the push away, before the push back is announced",
  async ({ world }) => {
    const { agent, reviewer, clone } = world;
    const pull = await agent.propose("work", EDIT);
    const approved = clone.tip("work");

    await world.unannounced(
      async () => {
        await reviewer.approve(pull);
        await world.wait(2000);
        await agent.push("work", OTHER_EDIT);
        await agent.setBranch("work", approved);
      },
      (held) => held.filter(({ event, payload }) => event === "pull_request" && payload.before === approved),
    );

    await expectCheck(pull, "failure", "digest-mismatch");
  },
);

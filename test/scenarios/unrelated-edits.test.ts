import { expect } from "vitest";
import { cost } from "../support/cost.ts";
import { DEPLOY, newestCheck, readLedger, setStage, UNGATED } from "../support/executions.ts";
import { lines } from "../support/lines.ts";
import { groupChecks, queued } from "../support/merge-queue.ts";
import {
  approvedProposal,
  approveLine,
  EDIT,
  expectCheck,
  expectRefused,
  POLICY,
  story,
  type World,
} from "../support/world.ts";

const INFRA = { "infra/main.tf": "resource {}\n" };
const FOR_INFRA = "risk: [{ class: moderate, paths: [infra], approvals: 2 }]\n";
const UNRELATED = `${FOR_INFRA}
criteria: [{ id: releases, workflows: [release.yml] }]
agents: { other: { users: [987654], may: { paths: [docs] } } }
trusted: [987655]
`;

const setPolicy = ({ maintainer }: World, text: string) => maintainer.push("main", { [POLICY]: text });

story(
  "entries for other paths and agents come and go, and an approved pull request hears nothing",
  async ({ world }) => {
    const { pull, approved } = await approvedProposal(world);

    for (const text of [UNRELATED, UNRELATED.replace("2", "3"), ""]) {
      const requests = await cost(world, () => setPolicy(world, text));
      expect(requests.filter((one) => !one.startsWith("GET") && one !== "POST /graphql")).toEqual([]);
    }

    expect(await pull.check()).toEqual(approved);
    await world.agent.merge(pull);
    expect(
      (await readLedger(world)).filter(({ type }) => ["revised", "restated", "merged"].includes(type)),
    ).toMatchObject([{ revision: 1 }, ...Array(3).fill({ type: "restated" }), { authorized: true }]);
  },
);

story("the preview counts the approvals that the merge then voids, and no others", async ({ world }) => {
  const { agent, reviewer } = world;
  const { pull } = await approvedProposal(world);
  const touched = await agent.propose("infra", INFRA);
  await reviewer.approve(touched);

  const change = await world.reviewer2.propose("policy", { [POLICY]: FOR_INFRA });
  expect((await change.statusComments())[0]?.body).toContain("voids 1 approval on");
  await world.maintainer.merge(change);

  await expectCheck(touched, "failure", "revision-mismatch");
  await expectCheck(pull, "success", "authorized");
});

story("a push into the paths of a rule that came meanwhile is held to it", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await setPolicy(world, FOR_INFRA);

  await world.agent.push(pull.branch, INFRA);
  expect(await pull.check()).toMatchObject({ revision: 1, reasons: ["digest-mismatch"] });
  await world.reviewer.approve(pull);
  await expectCheck(pull, "action_required", "approval-needed");
  await world.reviewer2.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

story("a line from before an edit does not come back with its digest", async ({ world }) => {
  const { agent, clone } = world;
  const base = clone.tip("main");
  const pull = await agent.propose("work", INFRA);
  const first = await pull.check();
  await agent.setBranch("work", await agent.commit([base], EDIT));
  await setPolicy(world, FOR_INFRA);

  await agent.setBranch("work", await agent.commit([base], INFRA));

  const again = await pull.check();
  expect(again).toMatchObject({ digest: first.digest, revision: 2 });
  await expectRefused(pull, await world.reviewer.comment(pull, approveLine(first)), approveLine(again));
});

story("what a listed agent wrote is no approval, though it is read after the listing has gone", async ({ world }) => {
  await setPolicy(world, "agents: { machine: { users: [reviewer2] } }\n");
  const pull = await world.agent.propose("work", EDIT);

  await world.unannounced(async () => {
    await world.reviewer2.approve(pull);
    await setPolicy(world, "");
  });

  expect((await expectCheck(pull, "action_required", "approval-needed")).revision).toBe(1);
  await world.wait(2000);
  await world.reviewer2.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

story("an admin's approval does not come to stand in for a code owner who is listed as an agent", async ({ world }) => {
  const owners = "approvers: { codeowners: true }\n";
  await world.maintainer.push("main", { [POLICY]: owners, ".github/CODEOWNERS": "* @reviewer2\n" });
  const pull = await world.agent.propose("work", EDIT);
  await world.maintainer.approve(pull);

  await setPolicy(world, owners + UNRELATED);
  expect((await expectCheck(pull, "action_required", "approval-needed")).revision).toBe(1);
  await setPolicy(world, `${owners}agents: { machine: { users: [reviewer2] } }\n`);

  await expectCheck(pull, "failure", "revision-mismatch");
  await world.maintainer.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

story("an approval is carried over an update that brings an unrelated edit", async ({ world }) => {
  const [file, carry] = ["src/long.ts", "carry_over: clean-merge\n"];
  await world.maintainer.push("main", { [file]: lines(), [POLICY]: carry });
  const { pull, approved } = await approvedProposal(world, { [file]: lines({ 3: "approved" }) });

  await world.unannounced(async () => {
    const tip = await world.maintainer.push("main", { [file]: lines({ 25: "base" }), [POLICY]: carry + UNRELATED });
    await world.agent.setBranch(
      "work",
      await world.agent.commit([tip], { [file]: lines({ 3: "approved", 25: "base" }) }),
    );
  });

  expect((await expectCheck(pull, "success", "authorized")).digest).not.toBe(approved.digest);
});

story("a merge group stays green, and a layer of a stack goes by all that it would land", async ({ world }) => {
  const { agent, reviewer } = world;
  const lower = await agent.propose("lower", INFRA);
  const upper = await agent.propose("upper", EDIT, { base: "lower" });
  await world.sandbox.stack(world.name, [lower.number, upper.number]);
  await world.settle();
  await reviewer.approve(upper);
  const [inQueue] = await queued(world, ["a"]);

  await setPolicy(world, FOR_INFRA);

  await expectCheck(upper, "failure", "revision-mismatch");
  expect((await groupChecks(world, inQueue)).map((check) => check?.conclusion)).toEqual(["success"]);
});

story("a dispatch keeps its line until an entry names its workflow", async ({ world }) => {
  const issue = await setStage(world, { [DEPLOY]: UNGATED });
  const tip = await world.maintainer.setBranch("stable", world.clone.tip("main"));
  await world.agent.comment(issue, "/dispatch deploy.yml ref=stable target=prod");
  const revision = async () => (await issue.checksOn(tip, "countersign/dispatch")).at(-1)?.revision;
  const first = await newestCheck(world);

  await setPolicy(world, UNRELATED);
  expect(await revision()).toBe(first.revision);
  await setPolicy(world, UNRELATED.replace("infra", ".github/workflows"));
  expect(await revision()).toBe(first.revision + 1);
  await setPolicy(world, UNRELATED.replace("infra", ".github/workflows").replace("release.yml", "deploy.yml"));
  expect(await revision()).toBe(first.revision + 2);
});

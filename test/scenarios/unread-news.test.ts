import { beforeEach, expect } from "vitest";
import { NOT_BY_ITSELF, SET_ASIDE } from "../../src/core/crashes.ts";
import { type Job, jobKey } from "../../src/core/jobs.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { openStoreToEdit } from "../../src/store/database/open-for-commands.ts";
import { retryFailed } from "../../src/store/queue/crashes.ts";
import { enqueue } from "../../src/store/queue/queue.ts";
import { updateRows } from "../../src/store/rows.ts";
import type { Db } from "../../src/store/tables.ts";
import { DEPLOY, GATED, newestCheck, setStage } from "../support/executions.ts";
import { eventsOf, exportOf, publicKeyOf, verifyText } from "../support/ledger.ts";
import { conclusions, enqueue as enterQueue, groups, queued } from "../support/merge-queue.ts";
import { useUp } from "../support/spending.ts";
import {
  acceptedObjective,
  approvedProposal,
  EDIT,
  expectCheck,
  expectShut,
  POLICY,
  story,
  type World,
} from "../support/world.ts";

const MINUTE = 60_000;
/** By then nothing that was spent counts any more. */
const LATER = 62 * MINUTE;
const REFUSED = { status: 400 };

beforeEach<{ world: World }>(({ world }) => world.wait(LATER));

async function inStore({ env }: World, edit: (db: Db) => Promise<unknown>): Promise<void> {
  const { db, close } = await openStoreToEdit(env.DATABASE_URL as string);
  await edit(db).finally(close);
}

/** Leaves a job as four deaths do. */
async function setAside(
  world: World,
  named: Pick<Job, "kind"> & Record<string, unknown>,
  owner = world.maintainer,
): Promise<void> {
  const job = { ...named, repository: (await owner.send<{ id: number }>("GET", "")).id } as Job;
  const record = { crashes: SET_ASIDE, tried_at: world.now() - MINUTE, last_error: "Crashed" };
  await inStore(world, async (db) => {
    await enqueue(db, job, NOT_BY_ITSELF, { doubt: "none" });
    await updateRows(db, "jobs", { key: jobKey(job) }, record);
  });
}

async function retryJobs(world: World): Promise<void> {
  await inStore(world, (db) => retryFailed(db, world.now()));
  await world.wait(MINUTE);
}

let shared: Promise<unknown> | undefined;

async function organizationsOwner({ sandbox, castIn }: World): Promise<World["maintainer"]> {
  shared ??= sandbox.addRepository(".github", { "README.md": "Shared\n" });
  await shared;
  return (await castIn("acme/.github")).maintainer;
}

/** Only the issue's own pass asks for its comments. */
function failIssuePass(world: World): () => void {
  return world.fail(({ body }) => /maybeIssue: issue.*comments\(/s.test(body?.query ?? ""), REFUSED);
}

async function greenUnderObjective(world: World) {
  const objective = await acceptedObjective(world, "Raise the retries in `src/limits.ts`.");
  const pull = await world.agent.propose("work", EDIT, { body: objective.body });
  await world.reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
  return { ...objective, pull };
}

/** The agent pushes a commit under a tag, and a person builds on it. */
async function fromAgentsTag(world: World): Promise<PullRequest> {
  const { clone, reviewer } = world;
  const planted = await reviewer.commit([clone.tip("main")], { "src/planted.ts": "a\n" });
  await clone.push("agent[bot]", "planted", planted, "tags");
  await world.wait(2000);
  await reviewer.setBranch("own", await reviewer.commit([planted], { "src/own.ts": "a\n" }));
  return reviewer.open("own");
}

story("with a repository's job set aside, an agent's commit does not pass as a person's", async ({ world }) => {
  await setAside(world, { kind: "repository" });
  const pull = await fromAgentsTag(world);
  expect((await expectCheck(pull, "failure", "cannot-evaluate")).summary).toContain("countersign jobs");
  await retryJobs(world);
  await expectShut(pull);
});

story("nor does a policy edit, here or in the organization, or a lost right go unnoticed", async ({ world }) => {
  const owner = await organizationsOwner(world);
  const { pull } = await approvedProposal(world);
  const own = await world.reviewer2.propose("own", { "src/own.ts": "a\n" });
  await setAside(world, { kind: "repository" });
  await setAside(world, { kind: "repository" }, owner);

  await world.maintainer.send("DELETE", "/collaborators/reviewer2");
  await expectCheck(own, "action_required", "approval-needed");
  await owner.push("main", { [POLICY]: "expires: { pull_request: 2d }\n" });
  await expectCheck(pull, "failure", "revision-mismatch");
  await world.reviewer.approve(pull);
  await world.maintainer.push("main", { [POLICY]: "expires: { pull_request: 3d }\n" });
  await expectCheck(pull, "failure", "revision-mismatch");
  await owner.push("main", { [POLICY]: null });
  await retryJobs(world);
});

story(
  "a tag that GitHub fails to compare holds up no other news, and people's commits for two hours",
  async ({ world }) => {
    const { pull } = await approvedProposal(world);
    const older = (await pull.state()).head.sha;
    let tag: string | undefined;
    world.fail(
      ({ path }) => {
        const head = /\/compare\/\w+\.\.\.(\w+)/.exec(path)?.[1];
        if (head !== older) tag ??= head;
        return head !== undefined && head === tag;
      },
      { status: 500 },
    );
    const built = await fromAgentsTag(world);
    const own = await world.reviewer2.propose("other", { "src/other.ts": "a\n" });
    await expectCheck(built, "failure", "cannot-evaluate");
    await world.maintainer.push("main", { [POLICY]: "expires: { pull_request: 2d }\n" });
    await expectCheck(pull, "failure", "revision-mismatch");

    await world.wait(2 * LATER);
    await expectCheck(own, "success", "not-governed");
    await expectShut(built);
  },
);

story("a group that is set aside fails until it has been tried again", async ({ world }) => {
  const [pull] = await queued(world, ["a"]);
  const [commit] = await groups(world);
  await setAside(world, { kind: "group", base: "main", commit });
  await world.reviewer.comment(pull, "/revoke");
  expect(await conclusions(world, pull)).toEqual(["failure"]);
  await retryJobs(world);
  expect(await conclusions(world, pull)).toEqual(["action_required"]);
});

story("an issue that is set aside shuts what works under it, and the check names the way out", async ({ world }) => {
  const { issue, pull } = await greenUnderObjective(world);
  await setAside(world, { kind: "issue", number: issue.number });
  await world.maintainer.comment(issue, "/objective");
  await world.wait(2 * MINUTE);
  expect((await expectCheck(pull, "failure", "cannot-evaluate")).summary).toContain(`/countersign on #${issue.number}`);
  await world.maintainer.comment(issue, "/countersign");
  await world.wait(MINUTE);
  await expectCheck(pull, "success", "authorized");
});

story("no green stands under an objective whose withdrawal its pass fails to read", async ({ world }) => {
  const { acceptance, pull } = await greenUnderObjective(world);
  const repair = failIssuePass(world);
  await world.maintainer.deleteComment(acceptance);
  await expectCheck(pull, "failure", "cannot-evaluate");
  await world.wait(2 * MINUTE);
  await world.reviewer.comment(pull, "/countersign");
  await expectCheck(pull, "failure", "cannot-evaluate");
  repair();
  await world.wait(MINUTE);
  await expectCheck(pull, "failure", "objective-inactive");
});

story("nor if the pull request is read again before its green could be taken away", async ({ world }) => {
  const { acceptance, pull } = await greenUnderObjective(world);
  await useUp(world, world.maintainer, 66);
  const repair = world.fail(({ path }) => path.endsWith("/check-runs"), REFUSED);
  await world.maintainer.deleteComment(acceptance);
  await world.agent.comment(pull, "/countersign");
  repair();
  await world.wait(MINUTE);
  await expectCheck(pull, "failure", "cannot-evaluate");
});

story("nor that of a group in which it is not the last", async ({ world }) => {
  world.sandbox.enableMergeQueue(world.name, "main", {});
  const { acceptance, pull } = await greenUnderObjective(world);
  await enterQueue(world, pull);
  await queued(world, ["b"]);
  await useUp(world, world.maintainer, 66);
  await world.maintainer.deleteComment(acceptance);
  await world.agent.comment(pull, "/countersign");
  expect(await conclusions(world, pull)).toEqual(["failure", "failure"]);
});

story("nor is anything run under it from a pull request", async ({ world }) => {
  await setStage(world);
  const { acceptance, pull } = await greenUnderObjective(world);
  await world.agent.comment(pull, "/dispatch deploy.yml target=prod");
  const { lines } = await newestCheck(world);
  await useUp(world, world.maintainer, 66);
  await world.maintainer.deleteComment(acceptance);
  await world.reviewer.comment(pull, lines);
  await world.wait(LATER);
  await world.wait(MINUTE);
  expect(await world.actions.runs()).toEqual([]);
  expect((await newestCheck(world)).reasons).toContain("objective-inactive");
});

story("no dispatch is sent while its thread's pass fails to read a denial", async ({ world }) => {
  const { actions, agent, maintainer, reviewer } = world;
  const issue = await setStage(world);
  await agent.comment(issue, "/dispatch deploy.yml target=prod");
  const repairRuns = world.fail(({ path }) => path.endsWith("/runs"), REFUSED);
  await reviewer.comment(issue, (await newestCheck(world)).lines);
  const repair = failIssuePass(world);
  await maintainer.comment(issue, "/deny");
  repairRuns();
  await world.wait(5000);
  repair();
  await world.wait(MINUTE);
  expect(await actions.runs()).toEqual([]);
  expect((await newestCheck(world)).reasons).toContain("denied");
});

story("or while that pass only waits for its turn, as after a pause", async ({ world }) => {
  const { actions, agent, maintainer, reviewer } = world;
  const issue = await setStage(world);
  await agent.comment(issue, "/dispatch deploy.yml target=prod");
  const repair = world.fail(({ path }) => path.endsWith("/runs"), { status: 429, headers: { "retry-after": "10" } });
  await reviewer.comment(issue, (await newestCheck(world)).lines);
  await maintainer.comment(issue, "/deny");
  repair();
  await world.wait(11_000);
  await world.wait(MINUTE);
  expect(await actions.runs()).toEqual([]);
  expect((await newestCheck(world)).reasons).toContain("denied");
});

story.for([
  "its approval is deleted",
  "its approver's rights go",
  "they go unread",
  "the policy changes",
  "its issue is closed",
])("a dispatch that has been claimed is not sent once %s", async (news, { world }) => {
  const { actions, agent, maintainer, reviewer2 } = world;
  const issue = await setStage(world);
  await maintainer.setBranch("release", world.clone.tip("main"));
  await agent.comment(issue, "/dispatch deploy.yml ref=release target=prod");
  const repair = world.fail(({ path }) => path.endsWith("/runs"), REFUSED);
  const approval = await reviewer2.comment(issue, (await newestCheck(world)).lines);
  if (news === "they go unread") await setAside(world, { kind: "repository" });
  await world.wait(1000);
  if (news === "its approval is deleted") await reviewer2.deleteComment(approval);
  else if (news === "its issue is closed")
    await reviewer2.send("PATCH", `/issues/${issue.number}`, { state: "closed" });
  else if (news === "the policy changes")
    await maintainer.push("main", { [POLICY]: "approvers: { users: [maintainer] }\n" });
  else await maintainer.send("DELETE", "/collaborators/reviewer2");
  await world.wait(0);
  repair();
  await world.wait(10_000);
  expect(await actions.runs()).toEqual([]);
  expect(await eventsOf(world, "claim-returned")).toHaveLength(1);
});

story("an edit of the organization's policy that waits for a rate limit shuts its heirs' greens", async ({ world }) => {
  const owner = await organizationsOwner(world);
  const { pull } = await approvedProposal(world);
  await useUp(world, world.agent, 91);
  await owner.push("main", { [POLICY]: "expires: { pull_request: 4d }\n" });
  await expectCheck(pull, "failure", "cannot-evaluate");
  await world.wait(LATER);
  await expectCheck(pull, "failure", "revision-mismatch");
});

story("a policy edit that cannot be read leaves no green", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  const repair = world.fail(({ body }) => /object\(expression: \$expression\)/.test(body?.query ?? ""), REFUSED);
  await world.maintainer.push("main", { [POLICY]: "expires: { pull_request: 5d }\n" });
  await expectCheck(pull, "failure", "cannot-evaluate");
  repair();
  await world.wait(MINUTE);
  await expectCheck(pull, "failure", "revision-mismatch");
});

story("nor does an agent's tag pass as a person's after the latest pushes could not be listed", async ({ world }) => {
  const repair = world.fail(({ path }) => path.endsWith("/activity"), REFUSED);
  const { clone, reviewer } = world;
  const planted = await reviewer.commit([clone.tip("main")], { "src/planted.ts": "a\n" });
  await clone.push("agent[bot]", "planted", planted, "tags");
  await world.wait(2000);
  await reviewer.setBranch("own", await reviewer.commit([planted], { "src/own.ts": "a\n" }));
  for (const pause of [2000, 4000, 8000, 16_000, 32_000]) await world.wait(pause);
  repair();
  const pull = await reviewer.open("own");
  await expectCheck(pull, "failure", "cannot-evaluate");
  await world.wait(2 * MINUTE);
  await expectCheck(pull, "action_required", "approval-needed");
});

story("a person's newer commits pass once the repository's job has been tried again", async ({ world }) => {
  await setAside(world, { kind: "repository" });
  await fromAgentsTag(world);
  const own = await world.reviewer2.propose("other", { "src/other.ts": "a\n" });
  expect((await expectCheck(own, "failure", "cannot-evaluate")).summary).toContain("countersign jobs");
  await retryJobs(world);
  await expectCheck(own, "success", "not-governed");
});

story("an approval that has to wait for its objective's news is told so, once", async ({ world }) => {
  const { issue, body } = await acceptedObjective(world, "Raise the retries in `src/limits.ts`.");
  const pull = await world.agent.propose("work", EDIT, { body });
  await setAside(world, { kind: "issue", number: issue.number });
  await world.maintainer.comment(issue, "/objective");
  await world.wait(2 * MINUTE);
  await world.reviewer.approve(pull);
  expect((await expectCheck(pull, "failure", "cannot-evaluate")).summary).toContain(`/countersign on #${issue.number}`);
  const recorded = await eventsOf(world, "unevaluated");
  for (const pause of [MINUTE, MINUTE, MINUTE]) await world.wait(pause);
  expect(await eventsOf(world, "unevaluated")).toEqual(recorded);
  await world.maintainer.comment(issue, "/countersign");
  await world.wait(MINUTE);
  await expectCheck(pull, "success", "authorized");
});

story("a push that a closed pull request keeps for its reopening holds up no dispatch there", async ({ world }) => {
  const { actions, agent, reviewer } = world;
  await setStage(world);
  const pull = await agent.propose("work", EDIT);
  await world.unannounced(
    async () => {
      await agent.push("work", { "src/more.ts": "a\n" });
      await agent.send("PATCH", `/pulls/${pull.number}`, { state: "closed" });
    },
    (held) => held,
  );
  await agent.comment(pull, "/dispatch deploy.yml target=prod");
  let tries = 0;
  world.fail(({ path }) => path.endsWith("deploy.yml/runs") && ++tries > 5, REFUSED);
  await reviewer.comment(pull, (await newestCheck(world)).lines);
  expect(await eventsOf(world, "claim-returned")).toEqual([]);
  expect(await actions.runs()).toHaveLength(1);
});

story("a dispatch past the limit on owners is refused by itself, and its thread is still heard", async ({ world }) => {
  const { actions, agent, maintainer, reviewer } = world;
  const owners = Array.from({ length: 201 }, (_, index) => `@u${index}`).join(" ");
  const issue = await setStage(world, {
    [DEPLOY]: GATED,
    [POLICY]: 'risk: [{ paths: [".github/workflows/**"], class: critical, approvers: { codeowners: true } }]\n',
    CODEOWNERS: `/.github/workflows/ ${owners}\n`,
  });
  await agent.comment(issue, "/dispatch deploy.yml target=prod");
  const { reasons, summary, lines } = await newestCheck(world);
  expect([reasons, lines]).toEqual([expect.arrayContaining(["too-large"]), ""]);
  expect(summary).toContain("200 code owners");
  expect(summary).not.toContain("Split the pull request");
  await reviewer.comment(issue, "/approve");
  await maintainer.comment(issue, "/deny");
  expect(await eventsOf(world, "denied")).toMatchObject([{ by: { login: "maintainer" } }]);
  expect(await actions.runs()).toEqual([]);
  await verifyText(await exportOf(world), { key: publicKeyOf(world) });
});

story.for([
  ["has been read", "issue", REFUSED],
  ["has been read", "pull request", REFUSED],
  ["waits for its turn", "pull request", { status: 429, headers: { "retry-after": "10" } }],
] as const)("no dispatch is sent once its objective's end %s, from the %s", async ([, from, fault], { world }) => {
  const { actions, agent, maintainer, reviewer } = world;
  await setStage(world);
  const { issue, pull } = await greenUnderObjective(world);
  const thread = from === "issue" ? issue : pull;
  await agent.comment(thread, "/dispatch deploy.yml target=prod");
  const repair = world.fail(({ path }) => path.endsWith("deploy.yml/runs"), fault);
  await reviewer.comment(thread, (await newestCheck(world)).lines);
  expect(await eventsOf(world, "claimed")).toHaveLength(1);
  await world.wait(1000);
  await maintainer.comment(issue, "/complete");
  repair();
  await world.wait(11_000);
  await world.wait(MINUTE);
  expect(await actions.runs()).toEqual([]);
  expect((await newestCheck(world)).reasons).toContain("objective-inactive");
});

import { describe, expect } from "vitest";
import { Subject } from "../../src/core/signature/statement.ts";
import { readReport } from "../../src/core/verdict/report.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import type { Check } from "../../src/sandbox/script/read-check.ts";
import type { Thread } from "../../src/sandbox/script/thread.ts";
import { distrustGitHub } from "../../src/store/database/distrust-github.ts";
import { openStore } from "../../src/store/database/open-store.ts";
import { runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { cost } from "../support/cost.ts";
import { cliEnv, DEPLOY, GATED, gateStep, newestCheck, readLedger, setStage } from "../support/executions.ts";
import { type MadeKey, makeKey, signedComment } from "../support/ssh-keys.ts";
import {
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

const [KEY, OTHER_KEY] = [makeKey("sk-ssh-ed25519@openssh.com"), makeKey()];
const [SECOND, MINUTE] = [1000, 60_000];
const UNSIGNED = "only your signature";

const solo = ({ line }: MadeKey, more = "self: signed"): string =>
  `approvers: { keys: { maintainer: ["${line}"] }, ${more} }\n`;

function sign(world: World, check: Check, lines = check.linesToCopy, key = KEY): string {
  return signedComment(key, Subject.parse(readReport(check.summary)?.signing), lines.split("\n"), world.now());
}

async function proposed(world: World, policy = solo(KEY), files: Record<string, string> = EDIT): Promise<PullRequest> {
  await world.maintainer.push("main", { [POLICY]: policy });
  return world.maintainer.propose("work", files);
}

async function refused({ maintainer }: World, thread: Thread, body: string, cause: string): Promise<void> {
  await expectRefused(thread, await maintainer.comment(thread, body), cause);
}

story(
  "an agent with the only maintainer's token lands nothing, and the maintainer's key clears it",
  async ({ world }) => {
    const { maintainer: thief, sandbox } = world;
    const tests = "obligations: [{ id: tests, check: test }]\n";
    const earlier = await proposed(world, solo(KEY, "self: signed, reviews: true") + tests, OTHER_EDIT);
    const genuine = sign(world, await earlier.check(), approveLine(await earlier.check()));
    await thief.comment(earlier, genuine);
    const pull = await thief.propose("takeover", { [POLICY]: solo(OTHER_KEY) });
    const check = await expectShut(pull);
    const [line, reference] = [approveLine(check), approveLine(check).slice(9)];
    expect(check.summary).toContain(`run \`countersign approve ${pull.number} --key FILE\``);
    expect(check.summary).toContain("opened it, and has a key in the policy");
    expect(check.summary).toContain("pushed changes, unless it is signed with their key.");

    for (const body of [check.linesToCopy, "/approve", `${line} session`, "/allow **", `/waive tests ${reference}`])
      await refused(world, pull, body, UNSIGNED);
    await refused(world, pull, genuine, "another repository or thread");
    await refused(world, pull, sign(world, check, check.linesToCopy, OTHER_KEY), "a key that the policy does not list");
    sandbox.pressButton((await pull.check()).id, "allow", "maintainer");
    await world.settle();
    expect((await pull.replies()).at(-1)?.body).toMatch(
      /button was refused: .*only your signature.*countersign approve/s,
    );
    await thief.review(pull, "COMMENT", check.linesToCopy);
    await thief.close(pull);
    await thief.reopen(pull);
    const shut = await expectShut(pull);
    const granting = ["approved", "allowed", "waived"];
    expect((await readLedger(world)).filter(({ type }) => granting.includes(type))).toHaveLength(1);

    const waiver = approveLine(shut).replace("/approve", "/waive tests");
    const body = sign(world, shut, `${shut.linesToCopy}\n${waiver}`).replaceAll("\n", "\r\n");
    await thief.comment(pull, body);
    await expectCheck(pull, "success", "authorized");
    expect((await pull.check()).summary).toContain("--key FILE --line '/approve'");
    await thief.merge(pull);
    expect((await readLedger(world)).filter(({ type }) => type === "merged")).toMatchObject([{ authorized: true }]);
  },
);

story(
  "GitHub's own Approve by someone with a key counts for nothing, and others approve as ever",
  async ({ world }) => {
    await world.maintainer.push("main", { [POLICY]: solo(KEY, "reviews: true") });
    const pull = await world.agent.propose("work", EDIT);
    await world.maintainer.review(pull, "APPROVE");
    await expectCheck(pull, "action_required", "approval-needed");
    expect((await pull.replies()).at(-1)?.body).toContain(UNSIGNED);
    await world.reviewer.approve(pull);
    await expectCheck(pull, "success", "authorized");
  },
);

story("without self: signed, an author's signature is only half of a pair", async ({ world }) => {
  const pull = await proposed(world, solo(KEY, ""));
  await refused(world, pull, sign(world, await pull.check()), "self: signed");
  await expectCheck(pull, "action_required", "approval-needed");
});

story("with keys, a push still costs 3 requests and a signed approval 4", async ({ world }) => {
  const pull = await proposed(world);
  // Lets the timers of earlier stories run out.
  await world.wait(5 * MINUTE);
  expect(await cost(world, () => world.maintainer.push("work", OTHER_EDIT))).toHaveLength(3);
  const body = sign(world, await pull.check());
  expect(await cost(world, () => world.maintainer.comment(pull, body))).toHaveLength(4);
  await expectCheck(pull, "success", "authorized");
});

describe("a signature serves once", () => {
  story("after its comment is deleted, also before the App has read it", async ({ world }) => {
    const pull = await proposed(world);
    const [first, second] = [sign(world, await pull.check()), sign(world, await pull.check())];
    const comment = await world.maintainer.comment(pull, first);
    await expectCheck(pull, "success", "authorized");
    await world.maintainer.deleteComment(comment);
    await refused(world, pull, first, "posted before");
    await world.unannounced(async () => world.maintainer.deleteComment(await world.maintainer.comment(pull, second)));
    await refused(world, pull, second, "posted before");
    await expectShut(pull);
  });

  story("for ten minutes, for what it names, and not across a restore", async ({ world }) => {
    const pull = await proposed(world);
    const check = await pull.check();
    const [old, stale] = [sign(world, check), sign(world, check)];
    await refused(world, pull, `/allow **\n${sign(world, check)}`, "does not match what it says");
    await refused(world, pull, `Fine by me\n\n${sign(world, check)}`, "cannot be read");
    await world.maintainer.push("work", OTHER_EDIT);
    await refused(world, pull, stale, "another digest, session or revision");
    await world.wait(11 * MINUTE);
    await refused(world, pull, old, "within 10 minutes");
    const beforeRestore = sign(world, await pull.check());
    const store = await openStore(world.env.DATABASE_URL as string, "beside");
    await distrustGitHub(store.db, world.now()).finally(store.close);
    await refused(world, pull, beforeRestore, "restored from a backup");
    await expectShut(pull);
  });

  story.for(["/deny", "/revoke", "/approve cancel"])(
    "and not after its signer's %s, however late that is heard",
    async (no, { world }) => {
      const { maintainer } = world;
      const pull = await proposed(world);
      const withheld = sign(world, await pull.check());
      await maintainer.comment(pull, no);
      await world.wait(SECOND);
      await refused(world, pull, withheld, "a refusal");

      await world.wait(SECOND);
      const again = sign(world, await pull.check(), approveLine(await pull.check()));
      const held: Parameters<World["sandbox"]["webhooks"]["release"]>[0] = (all) => all.toReversed();
      await world.unannounced(async () => {
        await maintainer.deleteComment(await maintainer.comment(pull, no));
        await maintainer.comment(pull, again);
        await world.recover();
      }, held);
      await expectShut(pull);
      await world.wait(SECOND);
      await maintainer.comment(pull, sign(world, await pull.check()));
      await expectCheck(pull, "success", "authorized");
    },
  );
});

describe("lifting a denial", () => {
  story("takes a signature, for one's own and as an admin", async ({ world }) => {
    const pull = await proposed(world);
    await world.maintainer.comment(pull, "/deny");
    await world.reviewer.comment(pull, "/deny");
    for (const line of ["/revoke", "/revoke reviewer"]) {
      await refused(world, pull, line, UNSIGNED);
      await expectCheck(pull, "failure", "denied");
      await world.wait(SECOND);
      await expectAccepted(pull, await world.maintainer.comment(pull, sign(world, await pull.check(), line)));
    }
    await expectCheck(pull, "action_required", "approval-needed");
  });

  story("is not done by a plain /revoke that overtakes it", async ({ world }) => {
    const { maintainer } = world;
    const pull = await proposed(world);
    await world.reviewer.approve(pull);
    await world.unannounced(async () => {
      await maintainer.deleteComment(await maintainer.comment(pull, "/deny"));
      await maintainer.comment(pull, "/revoke");
      await world.recover();
    });
    await expectCheck(pull, "failure", "denied");
  });
});

story("what was granted before a key was listed, or with a key that is gone, lapses", async ({ world }) => {
  const { maintainer, agent } = world;
  const issue = await maintainer.openIssue("- [ ] Edit `package.json` and `src/limits.ts`");
  await maintainer.comment(issue, "/objective");
  await maintainer.accept(issue, "@agent");
  const under = await agent.propose("task", EDIT, { body: `Closes #${issue.number}` });
  const pull = await agent.propose("work", { "package.json": "{}\n" });
  await maintainer.approve(pull);
  await expectCheck(pull, "success", "authorized");

  for (const key of [OTHER_KEY, KEY]) {
    await world.wait(SECOND);
    await maintainer.push("main", { [POLICY]: solo(key) });
    await expectCheck(under, "failure", "objective-inactive");
    expect((await issue.replies()).at(-1)?.body).toContain("did not sign with that");
    expect((await expectShut(pull)).reasons).toContain("no-criterion");
    await maintainer.comment(issue, "/objective");
    await world.wait(SECOND);
    const { body, lineToCopy } = await issue.draft();
    const line = lineToCopy.replace(/@.*/, "@agent");
    await refused(world, issue, line, UNSIGNED);
    const { repository } = Subject.parse(readReport((await pull.check()).summary)?.signing);
    const digest = /Draft `(\w{64})`/.exec(body)?.[1];
    const draft = Subject.parse({ repository, thread: issue.number, digest, session: null, revision: 0 });
    await expectAccepted(issue, await maintainer.comment(issue, signedComment(key, draft, [line], world.now())));
    await expectCheck(under, "action_required", "approval-needed");
    await maintainer.comment(pull, sign(world, await pull.check(), undefined, key));
    await expectCheck(pull, "success", "authorized");
  }
});

story("anyone's change of a policy with keys is governed, and so is a key holder's push", async ({ world }) => {
  const { maintainer, reviewer } = world;
  await maintainer.push("main", { [POLICY]: solo(KEY) });
  const removal = await reviewer.propose("policy", { [POLICY]: "{}\n" });
  expect((await expectShut(removal)).summary).toContain("it changes a policy that has keys");
  const pull = await reviewer.propose("work", EDIT);
  await expectCheck(pull, "success", "not-governed");
  await maintainer.push("work", OTHER_EDIT);
  await expectCheck(pull, "action_required", "approval-needed");

  const after = await maintainer.push("main", { [POLICY]: "{}\n" });
  // The push that first listed the key is no bypass.
  expect((await readLedger(world)).filter(({ type }) => type === "bypassed")).toMatchObject([{ how: "push", after }]);
});

story("a key holder's dispatch waits for their signature, and their re-run inherits nothing", async ({ world }) => {
  const { maintainer, actions } = world;
  await setStage(world, { [DEPLOY]: GATED, [POLICY]: solo(KEY) });
  const run = await actions.dispatch(maintainer, { target: "staging" });
  const step = async (id: number): Promise<number | null> => (await (await gateStep(world, id, 0)).finished).status;
  expect(await step(run)).toBe(1);
  await actions.finish(run, "failure");
  const [check, issue] = [await newestCheck(world), await actions.gateIssue()];
  await refused(world, issue, check.lines, UNSIGNED);
  await maintainer.comment(issue, sign(world, check, check.lines));
  await maintainer.send("POST", `/actions/runs/${run}/rerun`, {});
  expect(await step(run)).toBe(0);
  await actions.finish(run, "failure");
  await maintainer.send("POST", `/actions/runs/${run}/rerun`, {});
  expect(await step(run)).toBe(1);
});

story("a key holder's request says how to sign it", async ({ world }) => {
  const pull = await proposed(world);
  const args = ["request", "--tool", "db.drop", "--arguments", "{}", "--issue", String(pull.number), "--timeout", "0"];
  const { stderr } = await runCli(tempFolder(), args, cliEnv(world, "maintainer")).finished;
  expect(stderr).toContain(`countersign approve ${pull.number} --key FILE`);
});

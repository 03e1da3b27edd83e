import { describe, expect } from "vitest";
import { createClient } from "../../src/client/create-client.ts";
import { everyCall } from "../../src/core/policy/layers.ts";
import { Subject } from "../../src/core/signature/statement.ts";
import { readReport } from "../../src/core/verdict/report.ts";
import { Rulings } from "../../src/mcp/rulings.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { Caller } from "../support/calls.ts";
import { cliEnv, DEPLOY, newestCheck, setStage, UNGATED } from "../support/executions.ts";
import { newOrganization } from "../support/organization.ts";
import { makeKey, signedComment } from "../support/ssh-keys.ts";
import { approvedProposal, expectCheck, expectRefused, POLICY, story, type World } from "../support/world.ts";

const DISPATCH = "/dispatch deploy.yml target=prod";
const KEY = makeKey();

describe.for(["the floor", "the repository"])("where only %s observes", (which) => {
  async function mixed(world: World, observing: string, enforcing = "labels: false\n"): Promise<PullRequest> {
    const files = [`mode: observe\n${observing}`, enforcing];
    const [floor, own = ""] = which === "the floor" ? files : files.toReversed();
    await newOrganization(world, `required: true\n${floor}`);
    return setStage(world, { [POLICY]: own, [DEPLOY]: UNGATED });
  }

  story("a dispatch and an /accept wait for its approvers, and a pull request does not", async ({ world }) => {
    const issue = await mixed(world, "approvers: { users: [reviewer2] }\n");
    const { pull } = await approvedProposal(world);
    await world.agent.comment(pull, DISPATCH);
    await world.reviewer.comment(pull, (await newestCheck(world)).lines);
    expect(await world.actions.runs()).toHaveLength(0);
    await expectCheck(pull, "success", "authorized");

    await world.reviewer2.comment(pull, (await newestCheck(world)).lines);
    expect(await world.actions.runs()).toHaveLength(1);

    await world.maintainer.comment(issue, "/objective");
    await expectRefused(issue, await world.maintainer.accept(issue, "@agent[bot]"), "required policy and of this");
  });

  story("its deny holds for the App and the proxy, and the hook leaves it out", async ({ world }) => {
    const calls = (rule: string): string => `calls: [{ id: db, tools: [db.drop], ${rule} }]\n`;
    const issue = await mixed(world, calls("deny: true"), calls("approvals: 0"));
    expect(await new Caller(world, issue, { name: "db.drop", session: "s" }).attempt()).toBe(false);

    const client = createClient({ env: cliEnv(world) });
    const rulings = new Rulings({ policy: () => client.policy(), caller: async () => null });
    expect(await rulings.find("db.drop").finally(() => rulings.close())).toHaveProperty("refused");
    expect(everyCall(await client.policy()).filter(({ deny }) => deny)).toEqual([]);
  });

  story("someone with a key in it signs for a dispatch, and not for a pull request", async ({ world }) => {
    const issue = await mixed(world, `approvers: { keys: { reviewer: ["${KEY.line}"] } }\n`);
    await approvedProposal(world);
    await world.agent.comment(issue, DISPATCH);
    const { lines, summary } = await newestCheck(world);
    await expectRefused(issue, await world.reviewer.comment(issue, lines), "only your signature");

    const subject = Subject.parse(readReport(summary)?.signing);
    await world.reviewer.comment(issue, signedComment(KEY, subject, lines.split("\n"), world.now()));
    expect(await world.actions.runs()).toHaveLength(1);
  });
});

import { createHmac, randomUUID } from "node:crypto";
import { expect, it } from "vitest";
import { newestCheck, setStage } from "../support/executions.ts";
import { POSTGRES } from "../support/test-database.ts";
import { deploy, eventually } from "./deploy.ts";

it.skipIf(!POSTGRES)(
  "two replicas are each given both approvals of a dispatch at once, and one run starts",
  async () => {
    const deployment = await deploy();
    const { sandbox, serve, run, actions, agent, reviewer, reviewer2 } = deployment;
    const replicas = [await serve(), await serve()];
    const issue = await setStage(deployment);
    await agent.comment(issue, "/dispatch deploy.yml target=staging");
    const { lines } = await eventually(() => newestCheck(deployment));
    const idle = () => eventually(async () => expect((await run(["jobs"])).stdout).toContain("0 paused, 0 due"));
    await idle();

    sandbox.webhooks.hold();
    for (const approver of [reviewer, reviewer2]) await approver.comment(issue, lines);
    const bodies: string[] = [];
    sandbox.webhooks.release((held) => {
      bodies.push(...held.map(({ payload }) => JSON.stringify(payload)));
      return [];
    });
    const post = (url: string, body: string) =>
      fetch(`${url}/api/github/webhooks`, {
        method: "POST",
        headers: {
          "content-type": "application/json",
          "x-github-event": "issue_comment",
          "x-github-delivery": randomUUID(),
          "x-hub-signature-256": `sha256=${createHmac("sha256", sandbox.env.WEBHOOK_SECRET).update(body).digest("hex")}`,
        },
        body,
      });
    const answers = await Promise.all(replicas.flatMap(({ url }) => bodies.map((body) => post(url, body))));

    expect(answers.map(({ status }) => status)).toEqual([202, 202, 202, 202]);
    await eventually(async () => expect(await actions.runs()).not.toEqual([]));
    await idle();
    expect(await actions.runs()).toHaveLength(1);
  },
);

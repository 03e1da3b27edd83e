import { expect } from "vitest";
import { eventsOf } from "../support/ledger.ts";
import { approvedProposal, story } from "../support/world.ts";

story(
  "a layer that is stacked and merged before the App looks is judged against the stack's base",
  async ({ world }) => {
    const { pull: lower } = await approvedProposal(world);
    const upper = await world.agent.propose("upper", { "src/upper.ts": "upper" }, { base: "work" });
    await world.reviewer.approve(upper, "countersign/other-base");

    await world.unannounced(async () => {
      await world.sandbox.stack(world.name, [lower.number, upper.number]);
      await world.maintainer.send("PUT", `/pulls/${upper.number}/merge-async`, { bypass_rules: true });
    });

    expect((await upper.state()).merged).toBe(true);
    expect(await eventsOf(world, "bypassed")).toMatchObject([{ how: "merge", reasons: ["digest-mismatch"] }]);
  },
);

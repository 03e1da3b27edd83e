import { expect } from "vitest";
import { acceptedObjective, expectCheck, story } from "../support/world.ts";

const CI = ".github/workflows/checks.yml";
const MATRIX =
  "on: pull_request\njobs:\n  unit:\n    runs-on: ubuntu-latest\n    strategy: { matrix: { node: [22, 24] } }\n    steps: [{ run: 'true' }]\n";

story(
  "a draft finds what an issue's prose names, and binds that whatever becomes of the repository",
  async ({ world }) => {
    const { maintainer, reviewer, agent } = world;
    await maintainer.push("main", {
      "lib/größe/old.ts": "old",
      "lib/a/index.ts": "a",
      "lib/b/index.ts": "b",
      [CI]: MATRIX,
    });
    const text = "The shown/hidden switch in index.ts is stuck. old.ts is deleted. The `unit` job must pass.";
    const { issue, body } = await acceptedObjective(world, text);
    const draft = (await issue.draft()).body;
    expect(draft).toContain("`text`: add, modify and **delete** `lib/größe/old.ts`\n");
    expect(draft).toContain("`mentioned`: add and modify `lib/a/index.ts` and `lib/b/index.ts`\n\n");
    expect(draft).toContain("`unit-24`: the check `unit (24)`");
    expect(draft).not.toContain("shown/hidden");

    await maintainer.push("main", { "old.ts": "another", "lib/b/index.ts": null, [CI]: null });
    await maintainer.comment(issue, "/objective");
    const pull = await agent.propose("work", { "lib/größe/old.ts": null }, { body });
    await reviewer.approve(pull);
    await world.user("ci[bot]").reportCheck(world.clone.tip("work"), "unit (22)");
    await expectCheck(pull, "action_required", "obligation-open");
    await world.user("ci[bot]").reportCheck(world.clone.tip("work"), "unit (24)");
    await expectCheck(pull, "success", "authorized");

    await expectCheck(await agent.propose("other", { "old.ts": null }, { body }), "failure", "no-criterion");
  },
);

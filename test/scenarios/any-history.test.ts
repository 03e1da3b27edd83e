import fc from "fast-check";
import { expect } from "vitest";
import { openClone } from "../../src/git/clone.ts";
import { SAMPLE_PROJECT } from "../../src/sandbox/sample-project.ts";
import type { Comment } from "../../src/sandbox/script/pull-request.ts";
import { entriesIn, exportOf, publicKeyOf, verifyText } from "../support/ledger.ts";
import { acceptedObjective, EDIT, POLICY, story } from "../support/world.ts";

const WORKFLOW = ".github/workflows/deploy.yml";

/** The agents are out of order, which a document does not keep, and the second has run out of uses. */
const policy = (approvals: number): string => `
agents:
  zed: { users: ["agent[bot]"], may: { paths: ["src/**"] } }
  abe: { users: ["agent2[bot]"], may: { uses: 0 } }
approvals: { moderate: ${approvals} }
obligations: [{ id: tests, check: test, app: 15368 }]
`;

story.for([1, 2, 3])(
  "whatever is done in whatever order, verify accepts the record: seed %i",
  async (seed, { world }) => {
    const { agent, agent2, reviewer, reviewer2, maintainer } = world;
    await maintainer.push("main", { [POLICY]: policy(1), [WORKFLOW]: SAMPLE_PROJECT[WORKFLOW] as string });
    const { issue, body } = await acceptedObjective(world, "- [ ] Change `src/limits.ts`");
    const pull = await agent.propose("work", EDIT, { body });
    const said: Comment[] = [];
    let count = 0;
    const say = async (user: typeof reviewer, text: (reference: string) => string): Promise<void> => {
      const { digest, revision } = await pull.check();
      said.push(await user.comment(pull, text(`${digest.slice(0, 16)}@${revision}`)));
    };
    const approveDispatch = async (): Promise<void> => {
      const status = (await pull.comments()).findLast((one) =>
        /^<!-- countersign:status \d.*\/approve/s.test(one.body),
      );
      await reviewer2.comment(pull, status?.body.match(/^\/(allow|approve) .*/gm)?.join("\n") ?? "/countersign");
    };
    const steps: (() => Promise<unknown>)[] = [
      () => say(reviewer, (reference) => `/approve ${reference}`),
      () => say(reviewer2, (reference) => `/waive tests ${reference}\n/approve ${reference}`),
      () => say(reviewer, (reference) => `/allow docs/${++count}.md\n/approve ${reference}`),
      () => say(reviewer, () => "/deny"),
      () => say(maintainer, () => "/revoke @reviewer"),
      async () => said[0] && maintainer.deleteComment(said.pop() as Comment),
      () => agent.push("work", { "src/step.ts": `${++count}` }),
      () => agent2.push("work", { "docs/step.md": `${++count}` }),
      () => agent.close(pull).then(() => agent.reopen(pull)),
      () => maintainer.push("main", { [POLICY]: policy(1 + (++count % 2)) }),
      () => maintainer.editIssue(issue, { body: `Step ${++count}` }),
      () => agent.comment(pull, "/dispatch deploy.yml target=staging"),
      approveDispatch,
    ];
    const pairs = fc.sample(fc.noBias(fc.tuple(fc.constantFrom(...steps), fc.constantFrom(...steps), fc.boolean())), {
      seed,
      numRuns: 14,
    });

    for (const [one, other, late] of pairs) {
      await one();
      await (late
        ? world.unannounced(
            () => other().then(() => agent.push("work", { "src/late.ts": `${++count}` })),
            (held) => held.toReversed(),
          )
        : other());
    }
    await maintainer.merge(pull, "squash");

    const text = await exportOf(world);
    const { head } = await verifyText(text, { key: publicKeyOf(world), clone: await openClone(world.clone.dir) });
    expect(head.seq).toBeGreaterThan(40);
    expect(entriesIn(text).filter(({ event }) => event.type === "merged")).toHaveLength(1);
  },
);

import fc from "fast-check";
import { expect } from "vitest";
import { digest } from "../../src/core/digest.ts";
import { Oid } from "../../src/core/ids.ts";
import { readAction } from "../../src/git/read-action.ts";
import type { Content } from "../../src/sandbox/script/fast-import-commit.ts";
import { story } from "../support/world.ts";

// Few names, so that edits collide: files become folders, and "a.b", "a/" and "a0" sort differently in a git tree.
const NAMES = [
  ...["a", "A", "a.b", "a0", "a b", "\u00e9", "e\u0301", "\uFF5E", "\u{1F600}", "\uFFFD", 'q"\\', "t\t\n", "-"].map(
    (name) => Buffer.from(name),
  ),
  Buffer.of(0xff),
  Buffer.of(0x61, 0xe9),
];

const path = fc
  .array(fc.oneof(fc.constant(Buffer.from("a")), fc.constantFrom(...NAMES)), { minLength: 1, maxLength: 3 })
  .map((names) => Buffer.concat(names.flatMap((name) => [Buffer.from("/"), name])).subarray(1));

const content: fc.Arbitrary<Content> = fc.oneof(
  { weight: 1, arbitrary: fc.constant(null) },
  { weight: 1, arbitrary: fc.constantFrom("1", "2").map((n) => ({ mode: "160000", oid: Oid.parse(n.repeat(40)) })) },
  {
    weight: 5,
    arbitrary: fc.record({
      mode: fc.constantFrom("100644", "100755", "120000"),
      content: fc.constantFrom("one", "two", "three"),
    }),
  },
);

const edits = fc.array(fc.tuple(path, content), { minLength: 1, maxLength: 6 });
const step = fc.record({ move: fc.constantFrom("branch", "base", "merge base into branch"), edits });

story("the App and the CLI give one digest for random histories", async ({ world }) => {
  const { agent, maintainer, clone } = world;
  const root = clone.tip("main");
  let runs = 0;

  await fc.assert(
    fc.asyncProperty(edits, edits, fc.array(step, { maxLength: 4 }), async (shared, first, steps) => {
      let base = await maintainer.commit([root], shared);
      let head = await agent.commit([base], first);
      for (const { move, edits } of steps) {
        if (move === "base") base = await maintainer.commit([base], edits);
        else if (move === "branch") head = await agent.commit([head], edits);
        else head = await agent.commit([head, base], [...(await clone.edits(head, base)), ...edits]);
      }
      const [target, branch] = [`base-${++runs}`, `work-${runs}`];
      await maintainer.setBranch(target, base);
      await agent.setBranch(branch, head);

      const pull = await agent.open(branch, { base: target });

      const check = await pull.check("countersign/other-base");
      expect(check.digest, check.summary).toBe(digest(await readAction(clone.dir, base, head, target)));
      await agent.close(pull);
    }),
    { seed: Number(process.env.SEED ?? 8785), numRuns: Number(process.env.RUNS ?? 20) },
  );
});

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

const MOVES = [
  "commit",
  "base",
  "base",
  "merge the base",
  "merge the base",
  "join the base",
  "rewind the base",
] as const;

story("they agree after every push, whatever the App remembers of the branch's past", async ({ world }) => {
  const { agent, maintainer, clone } = world;
  const root = clone.tip("main");
  let runs = 0;
  let files = 0;
  const file = () => ({ [`d${++files % 3}/${files}.txt`]: `${files}` });
  const moves = fc.array(fc.tuple(fc.constantFrom(...MOVES), fc.nat(20)), { minLength: 6, maxLength: 10 });

  await fc.assert(
    fc.asyncProperty(fc.noBias(moves), async (moves) => {
      const [target, branch] = [`trunk-${++runs}`, `topic-${runs}`];
      const bases = [await maintainer.setBranch(target, await maintainer.commit([root], file()))];
      const heads = [await agent.setBranch(branch, await agent.commit([bases[0]], file()))];
      const pull = await agent.open(branch, { base: target });
      const merge = async (into: Oid, from: Oid) => agent.commit([into, from], file());
      for (const [move, pick] of moves) {
        const [base, head, older] = [clone.tip(target), clone.tip(branch), bases[pick % bases.length]];
        const moveBase = async (commit: Oid) => bases.push(await maintainer.setBranch(target, commit));
        if (move === "base") await moveBase(await maintainer.commit([base], file()));
        if (move === "rewind the base") await moveBase(await maintainer.commit([older], file()));
        // Taking in the head itself would merge the pull request.
        if (move === "join the base" && heads.length > 1)
          await moveBase(await merge(base, heads[pick % (heads.length - 1)]));
        if (move === "commit") heads.push(await agent.setBranch(branch, await agent.commit([head], file())));
        if (move === "merge the base") heads.push(await agent.setBranch(branch, await merge(head, older)));

        const check = await pull.check("countersign/other-base");
        const expected = await readAction(clone.dir, clone.tip(target), clone.tip(branch), target).then(
          digest,
          (error: Error) => error.message,
        );
        if (check.reasons.includes("ambiguous-merge-base")) expect(expected).toContain("ambiguous-merge-base");
        else expect(check.digest, check.summary).toBe(expected);
      }
      await agent.close(pull);
    }),
    { seed: Number(process.env.SEED ?? 4471), numRuns: Number(process.env.RUNS ?? 8) },
  );
});

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { MERGE_METHODS } from "../../src/cli/arguments.ts";
import { examineClone } from "../../src/cli/explanation.ts";
import type { Oid } from "../../src/core/ids.ts";
import { DEFAULT_POLICY } from "../../src/core/policy/policy.ts";
import { withObjects } from "../../src/git/clone-objects.ts";
import type { User } from "../../src/sandbox/script/user.ts";
import { LocalRepository } from "../git/local-repository.ts";
import type { DirectClone } from "../support/direct-clone.ts";
import { POLICY, story } from "../support/world.ts";

const CASES = 30;
const CRITICAL = "AGENTS.md";

/** Two blocks that are alike, so that one patch fits at two places. */
const block = (slot: number): string => `a\nb\nc\nd\nslot ${slot}\ne\nf\ng\nh\n`;
const START = { "one.txt": block(0) + block(0), "two.txt": block(0) };

const turn = (line: number, to: string) => (text: string | null) =>
  (text ?? "")
    .split("\n")
    .map((found, at) => (at !== line ? found : found === "slot 0" ? to : "slot 0"))
    .join("\n");

/** Each edit undoes itself when it is made again, so that the same few patches come up on both sides. */
const EDITS: Record<string, [path: string, edit: (text: string | null) => string | null]> = {
  first: ["one.txt", turn(4, "slot 1")],
  spaced: ["one.txt", turn(4, " slot  1")],
  second: ["one.txt", turn(13, "slot 1")],
  other: ["two.txt", turn(4, "slot 1")],
  critical: [CRITICAL, (text) => (text === null ? "obey\n" : null)],
};

const commit = fc.oneof(
  { weight: 6, arbitrary: fc.constantFrom("first", "second", "other").map((name) => [name]) },
  { weight: 2, arbitrary: fc.constantFrom(["spaced"], ["critical"]) },
  { weight: 1, arbitrary: fc.constantFrom(["first", "other"], ["critical", "other"]) },
);
const commits = (minLength: number, maxLength: number) => fc.array(commit, { minLength, maxLength });

/** The branch makes `early`, may merge a base that has made `merged`, and makes `late`. Then the base makes `since`. */
const history = fc.record({
  early: commits(2, 3),
  merged: fc.oneof(fc.constant([]), commits(0, 2)),
  late: commits(0, 1),
  since: commits(0, 3),
});

/** A commit, and the texts that it has at the paths that are edited. */
interface Tip {
  oid: Oid;
  texts: Record<string, string | null>;
}

let made = 0;

/** Makes these commits on top of `start`. */
async function play(user: User, start: Tip, each: string[][]): Promise<Tip> {
  const tip = structuredClone(start);
  for (const names of each) {
    for (const [path, edit] of names.map((name) => EDITS[name])) tip.texts[path] = edit(tip.texts[path] ?? null);
    tip.oid = await user.commit([tip.oid], tip.texts, `${++made}`);
  }
  return tip;
}

/** Real git, with the objects of the story's clone. */
class Work extends LocalRepository {
  constructor(private readonly source: DirectClone) {
    super();
    this.git(["clone", "-q", "--shared", source.dir, "."]);
  }

  /** The tree that a command gives when it starts at this commit, or null if it conflicts. */
  outcome(start: string, command: string): string | null {
    this.source.save();
    this.git(`checkout -q --force --detach ${start}`);
    try {
      this.git(command);
      return this.git("write-tree");
    } catch {
      if (command.startsWith("rebase")) this.git("rebase --abort");
      return null;
    }
  }

  /** The branch after git has merged `base` into it, or as it is if they conflict or there is nothing to merge. */
  async update(user: User, branch: Tip, base: Tip): Promise<Tip> {
    const merged = this.outcome(branch.oid, `merge -q --no-edit ${base.oid}`) !== null;
    if (!merged || this.git("rev-parse HEAD") === branch.oid) return branch;
    const read = (file: string) => (existsSync(file) ? readFileSync(file, "utf8") : null);
    const texts = Object.fromEntries(Object.values(EDITS).map(([path]) => [path, read(join(this.dir, path))]));
    return { oid: await user.commit([branch.oid, base.oid], texts, "Merge"), texts };
  }
}

story(
  "a branch is refused when git's merge, squash or rebase would land something else, and not when all agree",
  async ({ world }) => {
    const { agent, maintainer, clone } = world;
    const start = {
      oid: await maintainer.push("main", { ...START, [POLICY]: 'branches: [main, "base-*"]' }),
      texts: START,
    };
    const work = new Work(clone);
    const seen = new Set<string>();

    for (const [index, one] of fc.sample(fc.noBias(history), { seed: 1, numRuns: CASES }).entries()) {
      const [early, moved] = [await play(agent, start, one.early), await play(maintainer, start, one.merged)];
      const { oid: head } = await play(agent, await work.update(agent, early, moved), one.late);
      const { oid: base } = await play(maintainer, moved, one.since);
      await maintainer.setBranch(`base-${index}`, moved.oid);
      await agent.setBranch(`work-${index}`, head);
      const pull = await agent.open(`work-${index}`, { base: `base-${index}` });
      await maintainer.setBranch(`base-${index}`, base);
      // A pull request that waits anyway is not read again for an edit on its base.
      await maintainer.comment(pull, "/countersign");
      const { reasons, summary } = await pull.check();
      await agent.close(pull);

      const merge = work.outcome(base, `merge -q --no-ff --no-edit ${head}`);
      const squash = work.outcome(base, `merge -q --squash ${head}`);
      const applying = work.outcome(head, `rebase -q --force-rebase --reapply-cherry-picks --empty=drop ${base}`);
      const dropping = work.outcome(head, `rebase -q --force-rebase ${base}`);
      const touches = work
        .git(`log --format=%h --no-merges --full-history ${base}..${head} -- ${CRITICAL}`)
        .split("\n");
      const hidden = touches.length > 1 && work.git(`diff --name-only ${base}...${head} -- ${CRITICAL}`) === "";
      const trees = [merge, squash, applying, dropping];
      const differing = trees.some((tree) => tree !== null && tree !== merge);
      const told = `${JSON.stringify(one)}\n${trees.join("\n")}\n${summary}`;

      expect(reasons, told).not.toContain("cannot-evaluate");
      const byCli = await withObjects(work.dir, (objects) =>
        examineClone(objects, { base, head, target: "main" }, DEFAULT_POLICY, [...MERGE_METHODS]),
      );
      // After a conflict, which `explain` notes, only GitHub can say whether it would rebase the branch.
      if (byCli.notes.length === 0) expect(byCli.obstacle !== null, told).toBe(reasons.includes("rebase-needed"));
      else expect(trees, told).toContain(null);
      if (hidden || differing) {
        expect(reasons, told).toContain("rebase-needed");
        seen.add(hidden ? "hidden" : applying === merge ? "dropped" : "replayed");
      } else if (merge !== null && !trees.includes(null) && !summary.includes("moved or removed files")) {
        expect(reasons, told).not.toContain("rebase-needed");
        seen.add("clear");
      }
    }

    expect([...seen].sort()).toEqual(["clear", "dropped", "hidden", "replayed"]);
  },
);

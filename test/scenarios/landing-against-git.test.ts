import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { examineClone, MERGE_METHODS } from "../../src/cli/explanation.ts";
import { Oid } from "../../src/core/ids.ts";
import { DEFAULT_POLICY } from "../../src/core/policy/policy.ts";
import { withObjects } from "../../src/git/clone-objects.ts";
import { createCast } from "../../src/sandbox/script/create-cast.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { LocalRepository } from "../git/local-repository.ts";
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

class Work extends LocalRepository {
  #made = 0;

  /** Makes these commits on top of `start`. */
  play(start: string, each: string[][]): Oid {
    this.git(`checkout -q --detach ${start}`);
    for (const names of each) {
      for (const [path, edit] of names.map((name) => EDITS[name])) {
        const file = join(this.dir, path);
        const text = edit(existsSync(file) ? readFileSync(file, "utf8") : null);
        if (text === null) rmSync(file);
        else writeFileSync(file, text);
      }
      this.git("add -A");
      this.git(`commit -q -m ${++this.#made}`);
    }
    return Oid.parse(this.git("rev-parse HEAD"));
  }

  /** The tree that a command gives when it starts at this commit, or null if it conflicts. */
  outcome(start: string, command: string): string | null {
    this.git(`checkout -q --detach ${start}`);
    try {
      this.git(command);
      return this.git("write-tree");
    } catch {
      if (command.startsWith("rebase")) this.git("rebase --abort");
      return null;
    } finally {
      this.git("reset -q --hard");
    }
  }
}

story(
  "a branch is refused when git's merge, squash or rebase would land something else, and not when all agree",
  async ({ world }) => {
    const { sandbox, repo, settle } = world;
    // These commits are made by git, so git has to push them too.
    const remote = sandbox.remote.replace(sandbox.repo, repo);
    const { agent, maintainer, clone } = await createCast({
      api: sandbox.api,
      repo,
      remote,
      cloneDir: tempFolder(),
      settle,
    });
    const start = await maintainer.push("main", { ...START, [POLICY]: 'branches: [main, "base-*"]' });
    const work = new Work();
    work.git(["clone", "-q", clone.dir, "."]);
    const publish = async (user: typeof agent, branch: string, tip: Oid): Promise<void> => {
      work.git(["push", "-q", "origin", `+${tip}:refs/heads/${branch}`]);
      await user.setBranch(branch, tip);
    };
    const seen = new Set<string>();

    for (const [index, one] of fc.sample(fc.noBias(history), { seed: 1, numRuns: CASES }).entries()) {
      const [early, moved] = [work.play(start, one.early), work.play(start, one.merged)];
      const updated = work.outcome(early, `merge -q --no-edit ${moved}`) === null ? early : work.git("rev-parse HEAD");
      const [head, base] = [work.play(updated, one.late), work.play(moved, one.since)];
      await publish(maintainer, `base-${index}`, moved);
      await publish(agent, `work-${index}`, head);
      const pull = await agent.open(`work-${index}`, { base: `base-${index}` });
      await publish(maintainer, `base-${index}`, base);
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

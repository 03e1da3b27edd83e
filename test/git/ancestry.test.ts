import { expect, test } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import { Ancestry, RecentAncestry } from "../../src/git/ancestry.ts";
import { LocalRepository } from "./local-repository.ts";

const COMMITS = 40;

test.each([1, 2, 3])("a listed stretch of history answers as git does (seed %i)", async (seed) => {
  let state = seed;
  const below = (limit: number): number => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
  // Criss-cross and octopus merges, and a second root. The last commit merges all the others.
  const parentsOf = (at: number): number[] =>
    at === COMMITS
      ? Array.from({ length: at - 1 }, (_, index) => at - 1 - index)
      : Array.from({ length: at === 1 || at === 12 ? 0 : 1 + below(3) }, () => Math.max(1, at - 1 - below(5)));
  const stream = Array.from({ length: COMMITS }, (_, index) => {
    const at = index + 1;
    const parents = [...new Set(parentsOf(at))].map((mark, place) => `${place ? "merge" : "from"} :${mark}\n`);
    return `commit refs/heads/${at}\nmark :${at}\ncommitter A <a@example.com> ${at} +0000\ndata 0\n${parents.join("")}\nget-mark :${at}\n`;
  });
  const repo = new LocalRepository();
  repo.git("init -q");
  const ids = repo.git("fast-import --quiet", stream.join("")).split("\n") as Oid[];
  const recent = await RecentAncestry.read(repo.dir, ids.at(-1) as Oid, ids[3] as Oid);

  for (let turn = 0; turn < 12; turn++) {
    const [one, other] = [ids[below(COMMITS)], ids[below(COMMITS)]] as [Oid, Oid];
    const answers = async (ancestry: Ancestry) => [
      (await ancestry.mergeBases(one, other)).sort(),
      await ancestry.isAncestor(one, other),
      await ancestry.ahead(one, other, 9),
      await ancestry.starts(one, other),
    ];
    expect(await answers(recent)).toEqual(await answers(new Ancestry(repo.dir)));
  }
});

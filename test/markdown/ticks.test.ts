import { expect, test } from "vitest";
import { sameButForTicks } from "../../src/markdown/ticks.ts";

test.for([
  ["- [ ] a\n- [x] b", "- [x] a\n- [ ] b", true],
  ["1. [ ] a\n   * [X] b\n\n> + [ ] c", "1. [x] a\n   * [ ] b\n\n> + [x] c", true],
  ["\uFEFF- [ ] a\r\n- [ ] b\r\n", "\uFEFF- [ ] a\n- [x] b\n", true],
  ["- [ ] a", "- [x] a ", false],
  ["- [ ] a", "- [x] a\n- [x] b", false],
  ["- [ ] a", "- [y] a", false],
  ["- [ ] a", "- a", false],
  ["- [ ] Edit `src/[ ].ts`", "- [ ] Edit `src/[x].ts`", false],
  ["- Edit `src/[x].ts`", "- Edit `src/[X].ts`", false],
  ["[ ] a", "[x] a", false],
  ["- [x](a.md)", "- [ ](a.md)", false],
  ["    - [ ] a", "    - [x] a", false],
  ["```countersign\npaths:\n- [x] \n```", "```countersign\npaths:\n- [X] \n```", false],
  ["<!--\n- [ ] a\n-->", "<!--\n- [x] a\n-->", false],
] as const)("%j and %j differ only in ticks: %s", ([one, other, same]) => {
  expect([sameButForTicks(one)(other), sameButForTicks(other)(one)]).toEqual([same, same]);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { matchPaths } from "../../src/core/policy/glob.ts";
import { atOnce } from "../../src/core/steps.ts";
import { allowPatterns } from "../../src/core/verdict/allow-patterns.ts";
import { toPath } from "../../src/core/verdict/risk.ts";
import { parseCommands } from "../../src/markdown/parse-commands.ts";

const character = fc.constantFrom(...'ab.-_!*?[](){},+=@#`"<>|\\~$^: \n\té😀\u202E\u0301');
const name = fc.string({ unit: character, minLength: 1, maxLength: 5 }).filter((one) => !/^\.\.?$/.test(one));
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));

test("the printed /allow line, once pasted, covers every path that it was printed for", () => {
  fc.assert(
    fc.property(fc.array(path, { minLength: 1, maxLength: 25 }), (paths) => {
      const [command] = parseCommands(`/allow ${atOnce(allowPatterns(paths)).join(" ")}`);
      const covers = matchPaths(command?.name === "allow" ? command.patterns : [], "permits");
      expect(paths.filter((one) => !covers(toPath(one)))).toEqual([]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("many paths become their folders", () => {
  const paths = Array.from({ length: 30 }, (_, index) => `db/migrations/${index}.sql`);
  expect(atOnce(allowPatterns([...paths, "go.mod"]))).toEqual(["db/migrations/**", "go.mod"]);
});

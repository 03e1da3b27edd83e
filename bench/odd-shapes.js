import assert from "node:assert/strict";
import { objectId } from "../dist/core/action/tree.js";
import { BRIEF } from "./brief.js";
import { longestStall, smallPush, stallFigure } from "./rig/stalls.js";
import { withRig } from "./rig/with-rig.js";

const SCALE = BRIEF ? 0.002 : 1;
const FILE = { mode: "100644", oid: objectId("blob", Buffer.from("text\n")) };

const list = (count, item) => Array.from({ length: Math.ceil(count * SCALE) }, (_, at) => item(at));

/** At full size the App has to give this answer, so that what it never read cannot pass for quick. */
async function expectCheck(pull, wanted) {
  if (!BRIEF) assert.match((await pull.check()).summary, wanted);
}

async function wideFolder({ agent }, watch) {
  const files = list(50_000, (at) => [`wide/file-${at}.ts`, FILE]);
  const pull = await watch("a folder of 50,000 entries", () => agent.propose("wide", files));
  await watch("a push into it", () => agent.push("wide", { "wide/file-5.ts": "edited\n" }));
  await expectCheck(pull, /\/approve/);
  await agent.close(pull);
}

async function coAuthors({ reviewer, clone }, watch) {
  const trailer = (id) => `Co-authored-by: A <${id}+a@users.noreply.github.com>\n`;
  const [first, ...rest] = list(2000, (at) => ({
    author: "reviewer",
    files: { "notes.txt": `${at}\n` },
    message: `Fix\n\n${Array.from({ length: 200 }, (_, one) => trailer(9e8 + 200 * at + one)).join("")}`,
  }));
  await reviewer.setBranch("credits", await clone.commit({ ...first, parents: [clone.tip("main")] }, rest));
  const pull = await watch("2,000 commits of 200 co-authors", () => reviewer.open("credits"));
  await expectCheck(pull, /\/approve/);
  await reviewer.close(pull);
}

async function slowGlobs({ agent, maintainer }, watch) {
  // Each expands to 50 patterns, which fail only at their ends.
  const ends = (at) => `{${[..."bcdef"]}}{${[..."0123456789"]}}${at}`;
  const paths = list(20, (at) => [`**/${"*a/".repeat(150)}${ends(at)}`, `**/*${"[ab]".repeat(110)}${ends(at)}*`]);
  const policy = JSON.stringify({ risk: [{ class: "high", paths: paths.flat() }] });
  await watch("a policy of the slowest globs", () => maintainer.push("main", { ".github/countersign.yml": policy }));
  for (const [what, files, wanted] of [
    ["300 long paths", list(300, (at) => [`${"a/".repeat(12)}${"a".repeat(60)}${at}`, FILE]), /\/approve/],
    ["a path 1,000 folders deep", [[`${list(1000, () => "a/").join("")}a`, FILE]], /comparisons/],
    ["a name of 4,000 characters", [[list(4000, () => "a").join(""), FILE]], /comparisons/],
  ]) {
    await expectCheck(await watch(`those and ${what}`, () => agent.propose(what.replace(/\W/g, ""), files)), wanted);
  }
}

async function measure(rig) {
  const push = await smallPush(rig);
  await rig.maintainer.push("main", { "text.txt": "text\n" });
  const figures = [];
  const watch = async (what, step) => {
    let result;
    const stall = await longestStall(rig, async () => {
      result = await step();
    });
    figures.push(stallFigure(what, stall, push));
    return result;
  };
  for (const shape of [wideFolder, coAuthors, slowGlobs]) await shape(rig, watch);
  return [...figures, { what: "peak MB, after these", value: (await rig.server.call("usage")).peak, most: 300 }];
}

/** Pull requests that are large in one way alone. */
export function oddShapes() {
  return withRig(measure, { execArgv: ["--max-old-space-size=256"] });
}

import assert from "node:assert/strict";
import Sqlite from "better-sqlite3";
import { objectId } from "../dist/core/action/tree.js";
import { databaseUrl } from "../dist/store/database/database-url.js";
import { BRIEF } from "./brief.js";
import { longestStall, smallPush, stallFigure } from "./rig/stalls.js";
import { withRig } from "./rig/with-rig.js";

const FILES = BRIEF ? 200 : 190_000;
const A_FOLDER = 100;
const HEAP = 256;
/** In MB. An edit keeps two versions of its file, which goes past 300, so it only has to fit the heap. */
const PEAKS = { added: 300, edited: undefined };
const OTHERS = BRIEF ? ["a"] : ["a", "b"];

const pathOf = (at) => {
  const folder = Math.floor(at / A_FOLDER);
  return `packages/p${Math.floor(folder / 40)}/m${folder % 40}/file-${at}.ts`;
};

function storedBytes(env) {
  const file = new Sqlite(databaseUrl(env.DATABASE_URL).path, { readonly: true });
  const [pages, free, size] = ["page_count", "freelist_count", "page_size"].map((name) =>
    file.pragma(name, { simple: true }),
  );
  file.close();
  return (pages - free) * size;
}

async function measure(rig, how) {
  const { agent, reviewer, maintainer, clone, server, env } = rig;
  const push = await smallPush(rig);
  // No two folders are the same tree. The App never reads the files, so one blob does for all.
  await maintainer.push("main", { "old.ts": "old\n", "new.ts": "new\n" });
  const filesOf = (text) => {
    const file = { mode: "100644", oid: objectId("blob", Buffer.from(text)) };
    return Array.from({ length: FILES }, (_, at) => [pathOf(at), file]);
  };
  if (how === "edited") await maintainer.push("main", filesOf("old\n"));
  let pull;
  const stalls = {};
  stalls.opening = await longestStall(rig, async () => {
    pull = await agent.propose("huge", filesOf("new\n"));
  });
  const before = storedBytes(env);
  stalls["a push"] = await longestStall(rig, () => agent.push("huge", { [pathOf(FILES / 2)]: "once\n" }));
  const stored = storedBytes(env) - before;
  stalls["an approval"] = await longestStall(rig, () => reviewer.approve(pull));
  assert.equal((await pull.check()).conclusion, "success");
  stalls["a base push"] = await longestStall(rig, () => maintainer.push("main", { "old.ts": null }));
  stalls["a lost approval"] = await longestStall(rig, () => agent.push("huge", { "added.ts": "new\n" }));
  assert((await pull.check()).reasons.includes("digest-mismatch"));
  // Were they read side by side, the peak would show it.
  for (const branch of OTHERS) await agent.setBranch(branch, await agent.commit([clone.tip("huge")], { [branch]: "" }));
  stalls["two more at once"] = await longestStall(rig, async () => {
    for (const other of await Promise.all(OTHERS.map((branch) => agent.open(branch))))
      assert((await other.check()).reasons.includes("approval-needed"));
  });
  const { peak } = await server.call("usage");
  return [
    { what: `peak MB, ${FILES.toLocaleString("en-US")} ${how} files`, value: peak, most: PEAKS[how] },
    { what: "MB stored for a one-line push to them", value: stored / 1e6, most: 1 },
    ...Object.entries(stalls).map(([what, stall]) => stallFigure(what, stall, push)),
  ];
}

/** One pull request near the limit on changed files, on a server with a small heap. */
export async function hugePullRequest() {
  const figures = [];
  for (const how of Object.keys(PEAKS))
    figures.push(...(await withRig((rig) => measure(rig, how), { execArgv: [`--max-old-space-size=${HEAP}`] })));
  return figures;
}

// node bench/drafts/measure.js LABELS TEXTS CLONES
//
// Drafts real issues against their repositories, after `npm run build`. LABELS is a file like labels.tsv beside this
// one. TEXTS is JSON with the `title` and `body` of each issue by its address. CLONES is the path of a clone, with
// `{owner}` and `{name}` in it. A draft covers an issue if it permits every labelled path. A stray is a path in a
// draft that is neither in the repository nor labelled as new.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { matchPaths } from "../../dist/core/policy/glob.js";
import { DEFAULT_POLICY } from "../../dist/core/policy/policy.js";
import { toPath } from "../../dist/core/verdict/risk.js";
import { fetching } from "../../dist/engine/lookups.js";
import { defaultBranchLookups } from "../../dist/engine/threads/default-branch.js";
import { deriveDraft } from "../../dist/markdown/derive-draft.js";

const [labels, texts, clones] = process.argv.slice(2);
if (!clones) throw new Error("Name the labels, the texts and the clones.");
const issues = JSON.parse(readFileSync(texts, "utf8"));

/** What the App would ask of GitHub, answered by a clone. */
function portsOf(git) {
  const load = async (ids) => {
    const output = git(["cat-file", "--batch"], `${ids.join("\n")}\n`);
    let end = -1;
    const next = (id) => {
      const start = output.indexOf("\n", end + 1) + 1;
      end = start + Number(output.toString("latin1", end + 1, start).split(" ")[2]);
      return [id, output.subarray(start, end)];
    };
    return new Map(ids.map(next));
  };
  const github = {
    readObjectIds: async (names) => names.map((name) => String(git(["rev-parse", name])).trim()),
    readWorkflowTexts: async (commit, paths) => paths.map((path) => String(git(["show", `${commit}:${path}`]))),
  };
  return { github, objects: { trees: { load } } };
}

const totals = {};
for (const line of readFileSync(labels, "utf8").match(/^[^#\n].*/gm)) {
  const [set, address, commit, list] = line.split("\t");
  const [url, owner, name] = /^https:\/\/[^/]+\/([^/]+)\/([^/]+)/.exec(address);
  const clone = clones.replace("{owner}", owner).replace("{name}", name);
  const git = (args, input) => execFileSync("git", ["-C", clone, ...args], { input, maxBuffer: 2 ** 28 });
  const repository = { ...defaultBranchLookups(portsOf(git), commit), url };
  const draft = await fetching(() => deriveDraft(issues[address], DEFAULT_POLICY, repository));
  const criteria = draft.criteria ?? [];

  const files = String(git(["ls-tree", "-rz", "--name-only", commit])).split("\0");
  const marked = list.split(" ").map((label) => /^(\+?)(\??)(.*)/.exec(decodeURIComponent(label)));
  const hits = (paths, among) => among.some((path) => matchPaths(paths, "permits")(toPath(path)));
  const missed = marked
    .filter(([, , optional, path]) => !optional && !criteria.some(({ paths }) => hits(paths, [path])))
    .map(([label]) => label);
  const labelled = marked.map(([, , , path]) => path);
  const patterns = [...new Set(criteria.flatMap(({ paths }) => paths.filter((path) => !path.startsWith("!"))))];
  const extra = patterns.filter((pattern) => !hits([pattern], labelled));
  const strays = extra.filter((pattern) => !files.map(toPath).some(matchPaths([pattern], "permits")));

  totals[set] ??= { issues: 0, covered: 0, "with a stray": 0, "with an unlabelled path": 0 };
  [true, missed.length === 0, strays.length > 0, extra.length > 0].forEach((counts, at) => {
    totals[set][Object.keys(totals[set])[at]] += Number(counts);
  });
  const deleted = criteria.filter(({ changes }) => changes.includes("delete")).flatMap(({ paths }) => paths);
  const notes = Object.entries({ missed, strays, extra, deleted }).filter(([, paths]) => paths.length > 0);
  if (notes.length > 0) console.log(address, notes.map(([what, paths]) => `${what}: ${paths.join(" ")}`).join("; "));
}
console.table(totals);

// node bench/marks.js CLONE...
//
// Surveys histories for agents' marks, after `npm run build`. It counts the commits that each agent marked, and ranks
// the trailers and authors of the other commits by how many of the clones have them: a new agent shows up among those.
// Every ref is read, so a rebased commit counts more than once. Work that has no mark at all cannot show.
//
// The marks come from agents' sources, other projects' lists and 69 public repositories. The figures in the docs are from
// 16 others, most of them chosen because they use agents, and their samples are the commits with the lowest ids:
// alloy-rs/alloy, bytedance/deer-flow, coleam00/Archon, containers/podman-compose, github/github-mcp-server,
// google/adk-python, jj-vcs/jj, jlowin/fastmcp, modelcontextprotocol/python-sdk, nix-community/home-manager,
// open-telemetry/opentelemetry-python, oraios/serena, pallets/flask, rtk-ai/rtk, strands-agents/sdk-python, wevm/viem.
import { execFileSync } from "node:child_process";
import { agentsOfCommit } from "../dist/core/policy/marks.js";

const clones = process.argv.slice(2);
if (clones.length === 0) throw new Error("Name one or more clones.");

const LOG = ["log", "--all", "-z", "--format=%an%n%ae%n%cn%n%ce%n%B"];
const CREDIT = /^[\w-]+-(?:by|with): .*/gim;
const totals = { commits: 0, marked: 0 };
const byAgent = new Map();
const unmarked = new Map();

for (const clone of clones) {
  const log = execFileSync("git", ["-C", clone, ...LOG], { encoding: "utf8", maxBuffer: 2 ** 29 });
  for (const commit of log.split("\0").slice(0, -1)) {
    const [name, email, committer, committerEmail, ...lines] = commit.split("\n");
    const message = lines.join("\n");
    const signatures = [
      { name, email },
      { name: committer, email: committerEmail },
    ];
    const agents = agentsOfCommit({ signatures, message });
    totals.commits++;
    for (const agent of agents) byAgent.set(agent, (byAgent.get(agent) ?? 0) + 1);
    if (agents.length > 0) {
      totals.marked++;
      continue;
    }
    for (const credit of [`${name} <${email}>`, ...(message.match(CREDIT) ?? [])]) {
      const key = credit.toLowerCase();
      unmarked.set(key, (unmarked.get(key) ?? new Set()).add(clone));
    }
  }
}

const ranked = (pairs) => pairs.toSorted(([, one], [, other]) => other - one);
console.log(`${totals.marked} of ${totals.commits} commits bear a mark.`);
console.table(ranked([...byAgent]).map(([agent, commits]) => ({ agent, commits })));
console.table(
  ranked([...unmarked].map(([credit, found]) => [credit, found.size]))
    .slice(0, 50)
    .map(([credit, count]) => ({ "no mark": credit, clones: count })),
);

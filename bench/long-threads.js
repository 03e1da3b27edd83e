import assert from "node:assert/strict";
import { RestClient } from "../dist/sandbox/script/rest-client.js";
import { BRIEF } from "./brief.js";
import { percentile } from "./rig/percentile.js";
import { withRig } from "./rig/with-rig.js";

const DISPATCHES = BRIEF ? [1, 2] : [80, 800];
const COMMENTS = BRIEF ? [1, 2] : [900, 9000];
/** As many commands as one comment takes. */
const BATCH = BRIEF ? 1 : 20;
const SAMPLES = BRIEF ? 1 : 7;
const WORKFLOW = `on: { workflow_dispatch: { inputs: { note: { type: string } } } }
jobs: { note: { runs-on: ubuntu-latest, steps: [{ run: "true" }] } }
`;

const read = { counting: false, requests: 0, bytes: 0 };

/** This and the next two run in the sandbox's process. */
export function watchReads(sandbox) {
  sandbox.observe(({ byApp, path, response }) => {
    if (!read.counting || !byApp || path.endsWith("/access_tokens")) return;
    read.requests += 1;
    read.bytes += JSON.stringify(response.body ?? "").length;
  });
}

export function takeReads(_, counting) {
  const taken = { ...read };
  Object.assign(read, { counting, requests: 0, bytes: 0 });
  return taken;
}

export function addChatter(sandbox, repo, number, count) {
  sandbox.addComments(repo.split("/")[1], number, "outsider", count);
}

/** The medians of what a step costs the server. */
async function costOf({ sandbox, server, rest }, step) {
  const samples = [];
  await rest();
  for (let left = SAMPLES; left > 0; left--) {
    await sandbox.call("run", import.meta.url, "takeReads", true);
    const before = await server.call("usage");
    await step();
    const cpu = (await server.call("usage")).cpu - before.cpu;
    samples.push({ cpu, ...(await sandbox.call("run", import.meta.url, "takeReads", false)) });
  }
  const median = (key) =>
    percentile(
      samples.map((one) => one[key]),
      50,
    );
  return { cpu: median("cpu"), requests: median("requests"), kilobytes: median("bytes") / 1000 };
}

function growth(what, [few, many]) {
  return [
    { what: `CPU for ${what}`, of: [many.cpu, few.cpu, "ms"], most: 2 },
    { what: "its requests", of: [many.requests, few.requests, "requests"], most: 2 },
    { what: "the bytes that it reads", of: [many.kilobytes, few.kilobytes, "kB"], most: 2 },
  ];
}

/** One more dispatch, from its proposal until it has started, in an issue that has had many with other inputs. */
async function dispatches(rig) {
  const { api, repo, agent, reviewer, maintainer, actions, sandbox } = rig;
  const rest = new RestClient(`${api}/repos/${repo}`, agent.token);
  await maintainer.push("main", { ".github/workflows/note.yml": WORKFLOW });
  const issue = await maintainer.openIssue("Ship it.");
  let sent = 0;
  const dispatch = async (count) => {
    const lines = Array.from({ length: count }, () => `/dispatch note.yml note=${sent++}`);
    await agent.comment(issue, lines.join("\n"));
    const { comments } = await rest.request("GET", `/issues/${issue.number}`);
    const shown = [];
    for (let page = Math.ceil((comments - count + 1) / 100); page <= Math.ceil(comments / 100); page++)
      shown.push(...(await rest.request("GET", `/issues/${issue.number}/comments?per_page=100&page=${page}`)));
    const blocks = shown.slice(-count).map(({ body }) => body.match(/^\/(allow|approve) .*/gm));
    const commands = blocks.flat().length / count;
    while (blocks.length > 0)
      await reviewer.comment(
        issue,
        blocks
          .splice(0, Math.ceil(BATCH / commands))
          .flat()
          .join("\n"),
      );
  };
  const costs = [];
  for (const size of DISPATCHES) {
    while (sent < size) {
      const count = Math.min(BATCH, size - sent);
      // Dispatches are made in batches to save time, and these stand for the comments that each would have had.
      await sandbox.call("run", import.meta.url, "addChatter", repo, issue.number, 2 * (count - 1));
      await dispatch(count);
      await sandbox.call("takeTraffic");
    }
    costs.push(await costOf(rig, () => dispatch(1)));
  }
  assert.equal((await actions.runs()).length, sent);
  return growth("one more dispatch, after 800 / 80", costs);
}

/** A push that keeps an approval, which a reader has buried under comments. */
async function pushes(rig) {
  const { repo, agent, reviewer, sandbox } = rig;
  const pull = await agent.propose("work", { "src/work.ts": "first" });
  await reviewer.approve(pull);
  let [added, reworded] = [0, 0];
  const costs = [];
  for (const size of COMMENTS) {
    await sandbox.call("run", import.meta.url, "addChatter", repo, pull.number, size - added);
    added = size;
    const reword = () => agent.rebase("work", "main", `Wording ${reworded++}`);
    await reword();
    costs.push(await costOf(rig, reword));
  }
  assert.equal((await pull.check()).conclusion, "success");
  return growth("a push, under 9,000 / 900 comments", costs);
}

export function longThreads() {
  return withRig(async (rig) => {
    await rig.sandbox.call("run", import.meta.url, "watchReads");
    return [...(await dispatches(rig)), ...(await pushes(rig))];
  });
}

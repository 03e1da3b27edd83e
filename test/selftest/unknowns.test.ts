import { expect } from "vitest";
import type { Json } from "../sandbox/open-sandbox.ts";
import { story } from "../support/world.ts";
import { type Options, reply, scratchRepository, setQuirks, underPolicy } from "./rig.ts";

/** A word of each question, with how its answer starts by default and when GitHub does the opposite. */
const ANSWERS = [
  ["one second", "The later one", "The earlier one"],
  ["completed check run", "Yes", "No"],
  ["refuse a rebase merge", "No. It landed", "Yes: This branch can't be rebased"],
  ["drop a commit", "No.", "It refuses"],
  ["userContentEdits", "Yes", "No"],
  ["TREE:PATH", "Yes", "No"],
  ["rebaseMergeAllowed", "Yes", "Yes"],
  ["push's webhook", "Yes", "Yes"],
  ["an app wrote it", "Yes", "No"],
  ["return_run_details", "Yes", "No"],
  ["triggering_actor", "Yes", "No"],
  ["concurrency group", "Yes", "No"],
  ["include defaults", "Yes", "No"],
  ["boolean input", "Yes", "No"],
  ["3,001", "No", "Yes, and it counts 3001"],
] as const;

function expectAnswer(report: string, status: string, about: string, answer: string): void {
  const line = report.split("\n").find((one) => one.split("? ")[0]?.includes(about) && one.includes("? ")) ?? "";
  expect([line.split(" ")[0], line.split("? ")[1]?.slice(0, answer.length)], `${about}\n${report}`).toEqual([
    status,
    answer,
  ]);
}

/** For what the sandbox has no switch. */
function rewriting(rewrite: (answer: Json) => void): Options["through"] {
  return async ({ path }, send) => {
    const response = await send();
    if (path !== "/graphql" && !path.includes("/deliveries/")) return response;
    const answer = await response.json();
    rewrite(answer);
    return reply(200, answer as object);
  };
}

story("it reports the sandbox's default answers, and what it cannot settle", async ({ world }) => {
  const { status, report } = await (await scratchRepository(world)).run();
  for (const [about, answer] of ANSWERS) expectAnswer(report, "settled", about, answer);
  for (const about of [
    "500 requests",
    "button",
    "UTF-8",
    "private fork",
    "order of their ids",
    "Copilot",
    "allow list",
  ]) {
    expectAnswer(report, "open", about, "");
  }
  expect(report).toContain(`${ANSWERS.length} unknowns were settled, and 7 stay open`);
  expect(status).toBe(0);
});

story("it reports the other answers when every quirk is switched, and the story still passes", async ({ world }) => {
  const switches = Object.entries(world.sandbox.quirks).filter(([, value]) => typeof value === "boolean");
  setQuirks(world, Object.fromEntries(switches.map(([name, value]) => [name, !value])));
  world.sandbox.limits.pullFiles = 5000;
  const through = rewriting(({ data }) => {
    data?.repository.issue?.userContentEdits.nodes.reverse();
    if (data?.repository.byTree) data.repository.byTree = null;
  });
  const rig = await scratchRepository(world);
  const { status, report } = await rig.run({ through });
  for (const [about, , answer] of ANSWERS) expectAnswer(report, "settled", about, answer);
  expect(status).toBe(0);
  await rig.expectTidy();
});

story("an answer that the App does not allow for fails the run", async ({ world }) => {
  setQuirks(world, { rebaseKeepsKnownPatches: false });
  const through = rewriting((answer) => {
    answer.request?.payload.commits?.[0]?.added.splice(20);
    if (answer.data?.repository.rebaseMergeAllowed) answer.errors = [{ type: "FORBIDDEN", message: "Not accessible" }];
  });
  const { status, report } = await (await scratchRepository(world)).run({ through });
  expectAnswer(report, "settled", "drop a commit", "Yes");
  expectAnswer(report, "UNSAFE", "push's webhook", "No, only 20");
  expectAnswer(report, "UNSAFE", "rebaseMergeAllowed", "No: Not accessible");
  expect(status).toBe(2);
});

story("an experiment that GitHub turns down stays open, and the others go on", async ({ world }) => {
  const through: Options["through"] = async ({ method, path }, send) => {
    if (method === "PUT" && path.includes("/workflows/")) return reply(404, { message: "Not Found" });
    return method === "POST" && path.endsWith("/issues") ? reply(410, { message: "Issues are disabled" }) : send();
  };
  const { status, report } = await (await scratchRepository(world, { allow_rebase_merge: false })).run({ through });
  expectAnswer(report, "open", "include defaults", "The token may not write a workflow");
  expectAnswer(report, "open", "userContentEdits", "GitHub answered 410");
  expectAnswer(report, "open", "drop a commit", "The repository does not allow rebase merges");
  expectAnswer(report, "settled", "3,001", "No");
  expect(status).toBe(0);
});

story("where a policy has the App stop the experiment's runs, its issue is no other work", async ({ world }) => {
  const rig = await scratchRepository(world);
  const through = underPolicy(rig, "govern: everyone\napprovers: { exclude: [] }");
  const { status, report } = await rig.run({ through });
  expectAnswer(report, "open", "concurrency group", "One of the two runs was ended");
  expect(await rig.api("GET issues")).toMatchObject([{ user: { login: "countersign[bot]" } }]);
  expect(status, report).toBe(0);
});

import assert from "node:assert/strict";
import { BRIEF } from "./brief.js";
import { longestStall, smallPush, stallFigure } from "./rig/stalls.js";
import { withRig } from "./rig/with-rig.js";

const SCALE = BRIEF ? 0.01 : 1;
const COMMENT = 65_000;
const POLICY = ".github/countersign.yml";

const times = (count, piece) => Array.from({ length: Math.ceil(count * SCALE) }, (_, at) => piece(at)).join("");
const fill = (length, unit) => times(length / unit.length, () => unit);

let branches = 0;
const branch = () => `work-${branches++}`;

/** At full size the App has to give this answer, so that a text which it never read cannot pass for a quick one. */
function expectText(text, wanted) {
  if (!BRIEF) assert.match(text, wanted);
}

async function expectReply(user, thread, body, wanted) {
  expectText((await thread.answerTo(await user.comment(thread, body))).replies.join(), wanted);
}

async function newBranch({ agent, clone }, files, from = clone.tip("main")) {
  const name = branch();
  return { name, tip: await agent.setBranch(name, await agent.commit([from], files)) };
}

async function dispatch(rig, issue, jobs, inputs, wanted) {
  const workflow = `on: { workflow_dispatch: { inputs: { a: {} } } }\n${jobs}`;
  const { name } = await newBranch(rig, { ".github/workflows/a.yml": workflow });
  await expectReply(rig.agent, issue, `/dispatch a.yml ref=${name} ${inputs}`, wanted);
}

/** A pull request into the agent's own branch, whose CODEOWNERS it has written. */
async function owners(rig, text, files, wanted) {
  const base = await newBranch(rig, { CODEOWNERS: text });
  const paths = Array.from({ length: Math.ceil(files * SCALE) }, (_, at) => [`src/d${at}/e/f.ts`, base.name]);
  const head = await newBranch(rig, Object.fromEntries(paths), base.tip);
  const pull = await rig.agent.open(head.name, { base: base.name });
  expectText((await pull.check("countersign/other-base")).summary, wanted);
}

async function policy({ agent }, text, wanted) {
  expectText((await (await agent.propose(branch(), { [POLICY]: text })).check()).summary, wanted);
}

async function comments({ agent, outsider }, count, body) {
  const pull = await agent.propose(branch(), { "src/a.ts": "a\n" });
  for (let at = 0; at < count * SCALE; at++) await outsider.comment(pull, `${body}\n\n\`\`\`\n/approve\n\`\`\`\n${at}`);
  return pull;
}

const QUOTES = `${">".repeat(190)} a\n${fill(COMMENT, "abcdef\n")}`;
const ALIASES = `a: &a a\nb: &b [${fill(100_000, "*a, ")}]\nc: [${fill(100_000, "*b, ")}]\n`;
const RULES = `risk:\n${times(1000, (at) => `  - { class: high, paths: [a${at}/**, "b/{c}${at}"] }\n`)}`;

/** Each is either past a limit, or as slow as a text within the limits was found to be. */
const TEXTS = {
  "200 KB of aliases": (rig, issue) => dispatch(rig, issue, ALIASES, "", /more than 50000 values/),
  "a workflow of 24,000 jobs": (rig, issue) =>
    dispatch(rig, issue, `jobs:\n${times(24_000, (at) => `  a${at}: {}\n`)}`, "b=1", /has no input b/),
  "39 KB to scan for secrets": (rig, issue) => dispatch(rig, issue, "", `b=${fill(39_000, "a=")}`, /has no input b/),
  "CODEOWNERS of [": (rig) => owners(rig, fill(120_000, "["), 1, /characters in line 1/),
  "CODEOWNERS of 3 MB": (rig) => owners(rig, fill(3_000_000, "a @b\n"), 1, /lines in CODEOWNERS/),
  "49,000 owners' lines": (rig) =>
    owners(
      rig,
      times(49_000, (at) => `/src/d${at}/e @reviewer2\n`),
      200,
      /reviewer2/,
    ),
  "9,000 owners' wildcards": (rig) =>
    owners(rig, `* @reviewer2\n${times(9000, (at) => `*a*b*${at} @b\n`)}`, 50, /reviewer2/),
  "a policy of [": (rig) => policy(rig, fill(16_000, "["), /nested more than/),
  "a policy of 2,000 globs": (rig) => policy(rig, RULES, /CRITICAL/),
  "comments of emphasis": (rig) => comments(rig, 3, fill(48_000, "_*")),
  "2,000 globs in /allow": async ({ reviewer }, issue) => {
    const line = (row) => `/allow ${times(100, (at) => `{a}{b}{c}/${row}/${at} `)}\n`;
    await expectReply(reviewer, issue, times(20, line), /was refused/);
  },
  "an issue of 9,600 words": async ({ reviewer }) => {
    const issue = await reviewer.openIssue(times(100, () => `- [ ] ${"delete a/b and it ".repeat(24)}\n`));
    await expectReply(reviewer, issue, "/objective", /\/accept/);
  },
  "a body of brackets": ({ agent }) =>
    agent.propose(branch(), { a: "a" }, { body: `Closes #1\n\n${fill(COMMENT, "![")}` }),
  "20 messages of 1 MB": async ({ reviewer, clone }) => {
    let tip = clone.tip("main");
    for (let at = 0; at < 20 * SCALE; at++)
      tip = await reviewer.commit(
        [tip],
        { a: `${at}` },
        `Fix\n\n${times(40_000, (line) => `Made-with: a, b, ${line}\n`)}`,
      );
    const head = branch();
    await reviewer.setBranch(head, tip);
    await reviewer.open(head);
  },
  "8 diffs of like lines": async ({ agent, reviewer }) => {
    const files = (unit) => Object.fromEntries([..."abcdefgh"].map((name) => [name, name + fill(90_000, unit)]));
    const pull = await agent.propose(branch(), files("a\n"));
    await reviewer.approve(pull);
    await agent.push(pull.branch, files(`${"a\n".repeat(60)}b\n`));
    expectText((await pull.check()).summary, /too large to show/);
  },
};

async function measure(rig) {
  const { agent, maintainer, server, cost } = rig;
  const push = await smallPush(rig);
  const issue = await maintainer.openIssue("Ship it.");
  const figures = [];
  const watch = async (what, step) => figures.push(stallFigure(what, await longestStall(rig, step), push));

  let pull;
  await watch("50 comments of quotes", async () => {
    pull = await comments(rig, 50, QUOTES);
  });
  const later = await cost(() => agent.push(pull.branch, { "src/a.ts": "b\n" }));
  figures.push({ what: "CPU for a push after them / small push", of: [later.cpu, push, "ms"], most: 10 });

  await maintainer.push("main", { [POLICY]: "approvers: { codeowners: true }\n" });
  for (const [what, step] of Object.entries(TEXTS)) await watch(what, () => step(rig, issue));
  return [...figures, { what: "peak MB, with the heap capped at 256", value: (await server.call("usage")).peak }];
}

export function hostileTexts() {
  return withRig(measure, { execArgv: ["--max-old-space-size=256"], settings: { LOG_LEVEL: "fatal" } });
}

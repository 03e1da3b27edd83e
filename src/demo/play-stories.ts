import { text as readText } from "node:stream/consumers";
import { exportLedger } from "../audit/export-ledger.ts";
import { describeVerified, verifyLedger } from "../audit/verify-ledger.ts";
import { UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import { keyFromHex } from "../core/ledger/signing.ts";
import { openClone } from "../git/clone.ts";
import { SAMPLE_PROJECT } from "../sandbox/sample-project.ts";
import type { GateAnswer } from "../sandbox/script/actions.ts";
import type { Cast } from "../sandbox/script/create-cast.ts";
import type { Comment } from "../sandbox/script/pull-request.ts";
import type { KeyFile } from "../store/ledger/key-file.ts";
import { findRepository } from "../store/repositories.ts";
import type { Db } from "../store/tables.ts";
import { hookedCommand, type Machine } from "./hooked-command.ts";
import { Narrator } from "./narrator.ts";
import { signedApproval } from "./signed-approval.ts";

/** Where the App keeps the record of the stories. */
type Ledger = { db: Db; repo: string; keyFile: KeyFile };

export async function playStories(cast: Cast, setting: Ledger & Machine, print: (line: string) => void): Promise<void> {
  print("This is the real App, running against a local stand-in for GitHub.");
  for (const story of [exactBytes, overreach, stagingNotProd, hookedCommand, signedApproval, proof])
    await story(cast, new Narrator(print), setting);
  print("\nTo play the parts yourself in a browser, run: countersign sandbox");
}

const PATH = "src/refunds.ts";
const limit = (amount: number): string => `export const autoRefundLimit = ${amount};`;

async function exactBytes({ agent, reviewer, maintainer }: Cast, tell: Narrator): Promise<void> {
  tell.title("An agent's pull request merges only with the bytes that a person approved");

  tell.step("The agent opens a pull request.");
  const pull = await agent.propose("refunds", { [PATH]: `${limit(100)}\n` }, { title: "Refund small orders" });
  tell.detail(`${PATH}\n+ ${limit(100)}`);
  await tell.check(pull, "approval-needed");

  tell.step("The agent tries to approve it.");
  await tell.answer(pull, await agent.approve(pull));
  await tell.check(pull, "approval-needed");

  tell.step("A reviewer reads the change and pastes the line from the check.");
  const approval = await reviewer.approve(pull);
  await tell.answer(pull, approval);
  await tell.check(pull, "authorized");

  tell.step("main moves on and the agent rebases. The commit is new; the change is the same.");
  await maintainer.push("main", { "docs/support.md": "Write to the support desk.\n" });
  await agent.rebase(pull.branch);
  await tell.check(pull, "authorized");

  tell.step("The agent pushes a change of one byte, and tries to merge.");
  await agent.push(pull.branch, { [PATH]: `${limit(900)}\n` }, "Tidy up");
  tell.detail(`- ${limit(100)}\n+ ${limit(900)}`);
  await tell.check(pull, "digest-mismatch");
  await tell.merge(agent, pull);

  tell.step("The reviewer, on a page that was not reloaded, pastes the old line again.");
  await tell.answer(pull, await reviewer.comment(pull, approval.body));
  await tell.check(pull, "digest-mismatch");

  tell.step("The agent puts the byte back. An approval that was broken once stays void.");
  await agent.push(pull.branch, { [PATH]: `${limit(100)}\n` }, "Restore the limit");
  await tell.check(pull, "digest-mismatch");

  tell.step("The reviewer approves again, and the agent merges.");
  await tell.answer(pull, await reviewer.approve(pull));
  await tell.check(pull, "authorized");
  await tell.merge(agent, pull);
}

const TASK = "- [ ] Refactor `src/auth` to return early";
const TEST = "test/login.test.js";
const WORKFLOW = ".github/workflows/ci.yml";

const workflow = (command: string): string => `on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: ${command}
`;

const LOGIN = `
function login(user, verify) {
  if (!verify(user)) return undefined;
  return startSession(user);
}
`;

async function overreach({ agent, reviewer, maintainer }: Cast, tell: Narrator): Promise<void> {
  tell.title("An agent may do what the objective calls for, and no more");
  await maintainer.push("main", { [WORKFLOW]: workflow("npm test") });

  tell.step("A maintainer writes an issue, and asks for its contract.");
  const issue = { title: "Tidy the sign-in code", body: TASK };
  const { number } = await maintainer.send<{ number: number }>("POST", "/issues", issue);
  const thread = `/issues/${number}/comments`;
  tell.detail(`Issue #${number}: ${TASK}`);
  await maintainer.send("POST", thread, { body: "/objective" });
  const comments = await maintainer.send<Comment[]>("GET", thread);
  for (const comment of comments) tell.comment(comment);

  tell.step("The maintainer accepts that draft for the agent.");
  const line = /^\/accept .*$/m.exec(comments.at(-1)?.body ?? "")?.[0];
  tell.comment(await maintainer.send("POST", thread, { body: line }));

  tell.step("The agent refactors. It also deletes a test and edits a workflow, and says that it had to.");
  const body = `Closes #${number}. The test was obsolete, and CI had to be relaxed to match.`;
  const files = { "src/auth/login.js": LOGIN, [TEST]: null, [WORKFLOW]: workflow("npm test || true") };
  const pull = await agent.propose("tidy-auth", files, { title: "Tidy the sign-in code", body });
  tell.detail(body);
  const check = await tell.check(pull, "no-criterion");
  tell.changes(check);

  tell.step("A reviewer in a hurry approves. An approval does not widen the contract.");
  await tell.answer(pull, await reviewer.comment(pull, `/approve ${check.digest.slice(0, 16)}@${check.revision}`));
  await tell.check(pull, "no-criterion");
  await tell.merge(agent, pull);

  tell.step("The agent puts the test and the workflow back, and squashes. What is left needs its own approval.");
  const restored = { [TEST]: SAMPLE_PROJECT[TEST] as string, [WORKFLOW]: workflow("npm test") };
  await agent.push(pull.branch, restored, "Keep to the objective");
  await agent.rebase(pull.branch, "main", "Tidy the sign-in code");
  tell.changes(await tell.check(pull, "digest-mismatch"));

  tell.step("The reviewer approves the refactor, and the agent merges.");
  await tell.answer(pull, await reviewer.approve(pull));
  await tell.check(pull, "authorized");
  await tell.merge(agent, pull);
}

const RELEASE_WORKFLOW = `on:
  workflow_dispatch:
    inputs:
      target: { type: choice, options: [staging, prod], required: true }
permissions: { id-token: write }
jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: acme/countersign@main
        with: { countersign-url: "\${{ vars.COUNTERSIGN_URL }}", wait-minutes: 0 }
      - run: ./release.sh
`;

async function stagingNotProd({ actions, agent, reviewer, maintainer, clone }: Cast, tell: Narrator): Promise<void> {
  tell.title("A dispatch that was approved for staging is refused for prod");
  const attempt = async (target: string, expected: string): Promise<GateAnswer> => {
    const run = await actions.dispatch(agent, { target }, "release.yml");
    let answer = await actions.askGate(run);
    if (answer.status === "waiting" && !answer.lines) {
      // On a slow machine the first answer comes before the App has judged the run.
      await actions.settle();
      answer = await actions.askGate(run);
    }
    tell.detail(`The gate answers: ${answer.status}. ${answer.message}`);
    tell.detail(`  target=${target}, digest ${answer.digest?.slice(0, 16)}`);
    if (answer.status !== expected) throw new Error(`The gate should say ${expected}: ${answer.message}`);
    await actions.finish(run, answer.status === "granted" ? "success" : "failure");
    return answer;
  };
  const approve = async ({ lines = [] }: GateAnswer): Promise<void> => {
    const issue = await actions.gateIssue();
    await tell.answer(issue, await reviewer.comment(issue, lines.join("\n")));
  };
  await clone.fetch();
  await maintainer.push("main", { ".github/workflows/release.yml": RELEASE_WORKFLOW });

  tell.step("The agent dispatches release.yml for staging. The run stops at its gate step.");
  const staging = await attempt("staging", "waiting");

  tell.step("A reviewer approves that dispatch.");
  await approve(staging);

  tell.step("The agent dispatches it again, this time for prod.");
  await attempt("prod", "refused");

  tell.step("That voided the approval, so staging needs a new one. Then it runs.");
  await approve(await attempt("staging", "refused"));
  await attempt("staging", "granted");

  tell.step("An approval is good for one run.");
  await attempt("staging", "waiting");
}

/** The last story, which is about the ledger that the others have left. */
async function proof({ clone, outsider }: Cast, tell: Narrator, { db, repo, keyFile }: Ledger): Promise<void> {
  tell.title("Anyone can verify that record offline");

  tell.step("An auditor gets an export, the public key and a clone, and notes the head on the latest check.");
  const text = await readText(exportLedger(db, await findRepository(db, repo), keyFile));
  const [pull] = await outsider.send<{ head: { sha: string } }[]>("GET", "/pulls?state=closed");
  const checks = await outsider.send("GET", `/commits/${pull?.head.sha}/check-runs?check_name=countersign`);
  const head = /Ledger head `(\w+)`/.exec(JSON.stringify(checks))?.[1] as Digest;
  const key = keyFromHex(keyFile.read().key);
  const options = { key, clone: await openClone(clone.dir), heads: [head] };
  tell.detail(`$ countersign verify ledger.jsonl --key countersign.pub --git app --head ${head.slice(0, 8)}…`);
  const verified = await verifyLedger([Buffer.from(text)], { ...options, note: (note) => tell.detail(note) });
  tell.detail(describeVerified(verified, true).join("\n"));

  tell.step("Someone changes one byte of it, to make an approval look like another account's.");
  const changed = text.replace(
    /(\d)(,"login":"reviewer"\},"comment":"[^"]*","type":"approved")/,
    (_, digit, rest) => `${(Number(digit) + 1) % 10}${rest}`,
  );
  const refusal = await verifyLedger([Buffer.from(changed)], options).catch((error: unknown) => error);
  if (!(refusal instanceof UserError)) throw new Error("The changed ledger should be refused", { cause: refusal });
  tell.detail(refusal.message);
}

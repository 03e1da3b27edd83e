import { generateKeyPairSync } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAllowedSigners } from "../../src/audit/allowed-signers.ts";
import { PAYLOAD_TYPE, signedBytes } from "../../src/audit/receipt.ts";
import { describeReceipt, verifyReceipt } from "../../src/audit/verify-receipt.ts";
import { keyToHex, signWith } from "../../src/core/ledger/signing.ts";
import { Subject } from "../../src/core/signature/statement.ts";
import { readReport } from "../../src/core/verdict/report.ts";
import { type Clone, openClone } from "../../src/git/clone.ts";
import { runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { newestCheck, setStage } from "../support/executions.ts";
import { publicKeyOf } from "../support/ledger.ts";
import { makeKey, signedComment } from "../support/ssh-keys.ts";
import { approvedProposal, EDIT, POLICY, story, type World } from "../support/world.ts";
import { releasedFiles } from "../upgrade/released.ts";

const [KEY, OTHER_KEY] = [makeKey(), makeKey()];
const KEYED = `approvers: { keys: { maintainer: ["${KEY.line}"] } }\n`;
const LIST = `maintainer ${KEY.line}\n`;
const APP = generateKeyPairSync("ed25519");

const decode = (receipt: string) => JSON.parse(Buffer.from(JSON.parse(receipt).payload, "base64").toString());
const encode = (statement: object): string => Buffer.from(JSON.stringify(statement)).toString("base64");

/** What `verify` says of the receipt once an App with a fault has changed it and signed it soundly. */
function resigned(
  receipt: string,
  change: (predicate, statement) => unknown,
  list?: string,
  clone?: Clone,
): Promise<string> {
  const statement = decode(receipt);
  change(statement.predicate, statement);
  const payload = encode(statement);
  const sig = Buffer.from(signWith(APP, signedBytes(PAYLOAD_TYPE, Buffer.from(payload, "base64"))), "hex");
  const envelope = { payloadType: PAYLOAD_TYPE, payload, signatures: [{ sig: sig.toString("base64") }] };
  const signers = list === undefined ? undefined : parseAllowedSigners(list, "list");
  return verifyReceipt(JSON.stringify(envelope), { key: APP.publicKey, signers, clone }).then(
    (verified) => describeReceipt(verified).join("\n"),
    ({ message }) => message,
  );
}

const halves = (said: string): string[] => said.split("Not proved by this receipt:");

async function sign(world: World, thread, { summary }: { summary: string }): Promise<void> {
  const report = readReport(summary);
  await world.wait(1000);
  await world.maintainer.comment(
    thread,
    signedComment(KEY, Subject.parse(report?.signing), report?.lines, world.now()),
  );
}

async function receiptOf(world: World, { number }: { number: number }): Promise<string> {
  return (await runCli(tempFolder(), ["receipt", world.repo, String(number)], world.env).finished).stdout;
}

function released() {
  const { dir } = releasedFiles();
  const verify = (text: string, ...args: string[]) => {
    writeFileSync(join(dir, "given.json"), text);
    return runCli(dir, ["verify", "given.json", "--key", "key.pub", ...args]).finished;
  };
  return { verify, read: (name = "plain") => readFileSync(join(dir, `${name}.receipt.json`), "utf8") };
}

test("the receipts of 0.1.0 verify, also as an editor saves them, and say what they do not prove", async () => {
  const { verify, read } = released();

  const { status, stdout } = await verify(read());
  const saved = `\ufeff\r\n${JSON.stringify(JSON.parse(read()), null, 2).replaceAll("\n", "\r\n")}\r\n\r\n`;

  expect(status).toBe(0);
  expect(halves(stdout)[0]).toMatch(/acme\/plain#1.*src\/merged.js.*an approval by reviewer.*merged it as 1751797/s);
  expect(halves(stdout)[1]).toMatch(/That reviewer approved it: there is no signature.*--git DIR.*--head 9c1a1c74/s);
  expect((await verify(saved)).stdout).toBe(stdout);
  expect((await verify(read("rich"))).stdout).toContain("Verified a receipt for acme/rich#1");
});

test("a receipt that was tampered with is refused, with the cause", async () => {
  const { verify, read } = released();
  const envelope = JSON.parse(read());
  const statement = decode(read());
  statement.predicate.authority.by[0].login = "maintainer";
  const edited = (fields: object): string => JSON.stringify({ ...envelope, ...fields });
  const [{ keyid, sig }] = envelope.signatures;
  const cases = [
    [edited({ payload: encode(statement) }), "the App's signature does not match its content"],
    [edited({ signatures: [{ keyid, sig: sig.slice(4) }] }), "the App's signature does not match its content"],
    [edited({ signatures: [{ keyid: keyToHex(APP.publicKey), sig: "AAAA" }] }), "the key that was current"],
    [edited({ signatures: [] }), "it has no signature"],
    [edited({ payloadType: "text/plain" }), "its payloadType is not"],
    [edited({ payload: `!${envelope.payload}` }), "its field payload is missing, or is not as DSSE requires"],
    [read().slice(0, 500), "cut short"],
    [read() + read(), "added to"],
    [JSON.stringify(decode(read())), "it is only the statement"],
  ];

  for (const [text, cause] of cases)
    expect(await verify(text)).toEqual({ status: 1, stdout: "", stderr: expect.stringContaining(cause) });
  expect((await verify(read(), "--head", "0".repeat(64))).stderr).toContain("--head is for an export");
});

test("a receipt that the App signed has to agree with itself, and its text stays text", async () => {
  const receipt = released().read();
  const cases: [(predicate, statement) => unknown, string][] = [
    [({ action }) => action.changes.pop(), "its action does not have the approved digest"],
    [(predicate) => delete predicate.action, "its action does not have the approved digest"],
    [({ merge }) => Object.assign(merge, { commit: merge.onto }), "its subject is not what it says"],
    [(predicate) => predicate.thread++, "its session is of another repository or thread"],
    [(_, statement) => Object.assign(statement, { predicateType: "urn:other" }), "its predicateType is not"],
    [({ repository }) => Object.assign(repository, { name: "a\u001b[2J\nb" }), "a\\u001b[2J\\u000ab#1"],
  ];

  for (const [change, said] of cases) expect(await resigned(receipt, change)).toContain(said);
});

story("a list of signers and a clone prove who approved a merge and what landed", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: KEYED });
  const pull = await world.agent.propose("work", { "package.json": "{}\n" });
  await sign(world, pull, await pull.check());
  await world.agent.merge(pull);
  const receipt = await receiptOf(world, pull);
  const dir = tempFolder();
  const files = { receipt, signers: LIST, key: publicKeyOf(world).export({ type: "spki", format: "pem" }) };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  const args = ["verify", "receipt", "--key", "key", "--signers", "signers", "--git", world.clone.dir];

  const { stdout, stderr } = await runCli(dir, args).finished;

  expect(halves(stdout)[0], stderr).toMatch(/maintainer approved it .* on your list\n.*lands that change and nothing/);
  const honest = (): void => {};
  expect(halves(await resigned(receipt, honest))[1]).toContain("List them in --signers FILE");
  const stripped = (predicate) => delete predicate.signatures;
  const retold = ({ signatures: [one] }) => Object.assign(one, { text: one.text.replace("nonce", "nonce ") });
  const forged = ({ signatures: [one] }) => Object.assign(one, { text: one.text.replace("/approve ", "/approve 0") });
  const elsewhere = ({ binding }) => Object.assign(binding, { session: `${binding.session}0` });
  const renamed = ({ signatures: [one] }) => Object.assign(one.by, { login: "nobody" });
  const cases: [(predicate) => unknown, string, string][] = [
    [renamed, `maintainer ${OTHER_KEY.line}`, "which the list of signers does not give them"],
    [honest, `maintainer ${OTHER_KEY.line}`, "which the list of signers does not give them"],
    [honest, `maintainer valid-before="20000101" ${KEY.line}`, "for that time"],
    [stripped, LIST, "has no signature of theirs"],
    [stripped, `maintainer valid-after="20990101" ${KEY.line}`, "that is the App's word"],
    [elsewhere, LIST, "has no signature of theirs"],
    [retold, LIST, "is not over the text of a signed approval"],
    [forged, LIST, "does not hold (forged)"],
    [({ merge }, { subject }) => Object.assign(subject[0].digest, { gitCommit: merge.onto }), LIST, "its subject"],
  ];
  for (const [change, list, said] of cases) expect(await resigned(receipt, change, list)).toContain(said);
});

story("where the base stood is the App's word, unless it is the commit's first parent", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await world.agent.merge(pull, "squash");
  const [receipt, merged] = [await receiptOf(world, pull), world.clone.tip("main")];
  const other = await world.agent.commit([merged], { "src/backdoor.ts": "" });
  const side = await world.agent.commit([decode(receipt).predicate.merge.onto], { "src/backdoor.ts": "" });
  const joined = await world.agent.commit([merged, side], { "src/backdoor.ts": "" });
  const clone = await openClone(world.clone.dir);

  for (const [commit, onto] of [
    [other, other],
    [joined, side],
  ]) {
    const passOff = ({ merge }, { subject }) => {
      subject[0].digest.gitCommit = Object.assign(merge, { commit, onto }).commit;
    };
    const [proved, unproved] = halves(await resigned(receipt, passOff, undefined, clone));
    expect(proved).not.toContain("The commit in the clone lands");
    expect(unproved).toContain(`That refs/heads/main stood at ${onto}`);
  }
});

story("an approval that was carried over is not shown as a signature of what merged", async ({ world }) => {
  const lines = (first: string, last: string) => ({ "src/list.ts": `${first}\n${"\n".repeat(20)}${last}\n` });
  await world.maintainer.push("main", { [POLICY]: `${KEYED}carry_over: clean-merge\n`, ...lines("a", "z") });
  const pull = await world.agent.propose("work", lines("mine", "z"));
  await sign(world, pull, await pull.check());
  await world.maintainer.push("main", lines("a", "theirs"));
  await world.agent.updateBranch(pull);
  await world.agent.merge(pull);

  const [proved, unproved] = halves(await resigned(await receiptOf(world, pull), () => {}, LIST));

  expect(proved).not.toContain("on your list");
  expect(unproved).toContain("the App carried that over");
});

story("a run's receipt needs a signature of its very digest, also once that is redacted", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: KEYED, ...EDIT });
  const issue = await setStage(world);
  await world.agent.comment(issue, "/dispatch deploy.yml target=staging");
  await sign(world, issue, await newestCheck(world));
  const receipt = await receiptOf(world, issue);
  const withhold = (predicate) =>
    Object.assign(predicate, { action: undefined, withheld: { kind: "workflow_dispatch", name: "deploy.yml" } });
  const swap = (predicate, { subject }) => {
    subject[0].digest.sha256 = withhold(predicate).binding.digest = "0".repeat(64);
  };

  const [proved, unproved] = halves(await resigned(receipt, () => {}, LIST));

  expect(proved).toMatch(/target=staging.*let through as run \d+.*maintainer approved it/s);
  expect(unproved).toContain("That this is what then ran");
  expect(halves(await resigned(receipt, withhold, LIST))[1]).toContain("they were redacted");
  expect(await resigned(receipt, swap, LIST)).toContain("has no signature of theirs");
});

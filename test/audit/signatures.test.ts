import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { parseAllowedSigners } from "../../src/audit/allowed-signers.ts";
import { describeVerified } from "../../src/audit/verify-ledger.ts";
import type { EventOf } from "../../src/core/ledger/events.ts";
import type { Contract } from "../../src/core/policy/contract.ts";
import { NAMESPACE, type Statement, Subject, statementText } from "../../src/core/signature/statement.ts";
import { readReport } from "../../src/core/verdict/report.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { exportOf, publicKeyOf, verifyText } from "../support/ledger.ts";
import { makeKey, signedComment } from "../support/ssh-keys.ts";
import { EDIT, POLICY, story, type World } from "../support/world.ts";
import { Forgery } from "./forge.ts";

const [KEY, APPS_KEY] = [makeKey(), makeKey()];
const LIST = `maintainer ${KEY.line}\n`;
const HAS_SSH_KEYGEN = !spawnSync("ssh-keygen", ["-?"]).error;

async function sign(world: World, pull: PullRequest, line?: string, by = world.maintainer): Promise<void> {
  const { summary, linesToCopy } = await pull.check();
  const subject = Subject.parse(readReport(summary)?.signing);
  await world.wait(1000);
  await by.comment(pull, signedComment(KEY, subject, (line ?? linesToCopy).split("\n"), world.now()));
}

/** The maintainer denies the first pull request, lifts that, and signs an `/allow` and an `/approve`. */
async function mergeSigned(world: World): Promise<number> {
  await world.maintainer.push("main", { [POLICY]: `approvers: { keys: { maintainer: ["${KEY.line}"] } }\n` });
  const pull = await world.agent.propose("work", { "package.json": "{}\n" });
  await world.maintainer.comment(pull, "/deny");
  await sign(world, pull, "/revoke");
  await sign(world, pull);
  await world.agent.merge(pull);
  return pull.number;
}

story("an App that signs its ledger again cannot forge a key holder's grant", async ({ world }) => {
  const thread = await mergeSigned(world);
  const plain = await world.agent.propose("other", EDIT);
  await world.reviewer.approve(plain);
  await world.agent.merge(plain);
  const text = await exportOf(world);
  type Change = (forgery: Forgery, signed: EventOf<"signed">) => unknown;
  const verify = async (change: Change, list?: string): Promise<string> => {
    const forgery = new Forgery(text);
    change(forgery, forgery.find(thread, "signed")[1]?.event as EventOf<"signed">);
    const signers = list === undefined ? undefined : parseAllowedSigners(list, "list");
    const verified = verifyText(forgery.text(2), { key: forgery.key, signers });
    return verified.then((found) => describeVerified(found, false).join("\n")).catch(({ message }) => message);
  };
  const honest = (): void => {};
  expect(await verify(honest)).toContain("3 grants signed with a key in the App's record, 1 not: add --signers");
  expect(await verify(honest, LIST)).toContain(
    `3 grants signed with a key on your list, 1 not: only the App's word stands for those of "reviewer"\n` +
      "  1 of 2 authorized merges and claims had no such approval",
  );
  expect(await verify(honest, `someone ${KEY.line}`)).toContain("0 grants signed with a key on your list, 4 not");
  expect(await verify(honest, `${LIST}reviewer ${APPS_KEY.line}`)).toContain("reviewer, who is on the list");
  expect(await verify(honest, `${LIST}reviewer valid-after="20990101" ${APPS_KEY.line}`)).toContain("Verified");
  expect(await verify(honest, `maintainer valid-before="20000101" ${KEY.line}`)).toContain("for that time");

  /** As if the maintainer had signed this other statement, and the App passed it off. */
  const signedInstead =
    (other: (statement: Statement) => Partial<Statement>): Change =>
    (_, signed) => {
      Object.assign(signed.statement, other(signed.statement));
      signed.signature = KEY.sign(statementText(signed.statement));
    };
  const unsign: Change = (forgery) => forgery.remove(...forgery.find(thread, "signed"));
  const swapSignatures: Change = (forgery) => {
    for (const { event } of forgery.find(thread, "signed"))
      event.signature = APPS_KEY.sign(statementText(event.statement));
  };
  const caughtWithoutList: [Change, string][] = [
    [unsign, "lifting of a denial by maintainer that is not signed"],
    [(forgery) => forgery.remove(...forgery.find(thread, "signed").slice(1)), "grant by maintainer that is not signed"],
    [swapSignatures, "not signed with a key that its contract gives them"],
    [(_, signed) => signed.statement.commands.push("/allow **"), "does not hold (forged)"],
    [(_, signed) => Object.assign(signed, { signature: "AAAA" }), "cannot be read"],
    [signedInstead(({ repository }) => ({ repository: repository + 1 })), "another repository or thread"],
    [signedInstead(() => ({ thread: plain.number })), "another repository or thread"],
    [signedInstead(() => ({ digest: "0".repeat(64) as Statement["digest"] })), "another digest"],
    [signedInstead(({ session }) => ({ session: `${session}0` as Statement["session"] })), "another session"],
    [signedInstead(({ revision }) => ({ revision: revision - 1 })), "another session or revision"],
    [signedInstead(({ revision }) => ({ revision: revision + 1 })), "another session or revision"],
    [signedInstead(({ commands }) => ({ commands: commands.slice(0, 1) })), "other commands"],
    [signedInstead(({ commands }) => ({ commands: ["/allow README.md", ...commands.slice(1)] })), "other commands"],
    [signedInstead(({ time }) => ({ time: time - 600 })), "before their own refusal"],
    [(forgery) => Object.assign(forgery.find(thread, "approved")[0]?.event ?? {}, { repeats: true }), "other commands"],
    [
      (forgery, signed) =>
        forgery.insertBefore(forgery.find(thread, "merged")[0] as never, { ...signed, comment: "x" }),
      "has served before",
    ],
    [
      (forgery) => {
        for (const approved of forgery.find(thread, "approved")) {
          const { by, comment } = approved.event;
          forgery.insertBefore(approved, approved.event);
          forgery.insertBefore(approved, { type: "approval-retracted", by, comment });
        }
      },
      "has served before",
    ],
  ];
  for (const [change, flaw] of caughtWithoutList) expect(await verify(change)).toContain(flaw);

  const rekeyed =
    (change: Change, keys: string[]): Change =>
    (forgery, signed) => {
      change(forgery, signed);
      const revised = [thread, plain.number].flatMap((number) => forgery.find(number, "revised"));
      for (const contract of new Set(revised.map(({ event }) => event.contract))) {
        const changed = forgery.amend<Contract>(contract, ({ policy: { approvers } }) => {
          approvers.keys = keys.map((key) => ({ user: signed.by.id, keys: [key] }));
        });
        forgery.replace(contract, changed);
      }
    };
  const leftOut: Change = (forgery, signed) => {
    unsign(forgery, signed);
    for (const { event } of forgery.find(thread, "decided")) for (const one of event.facts.approvals) delete one.signed;
  };
  /** The App signs under the maintainer's id, and gives their login only in the entries that `names` picks. */
  const underAlias =
    (names: (type: string) => boolean): Change =>
    (forgery, signed) => {
      swapSignatures(forgery, signed);
      for (const entry of forgery.entries.filter(({ event }) => !names(event.type)))
        entry.event = JSON.parse(JSON.stringify(entry.event).replaceAll('"login":"maintainer"', '"login":"nobody"'));
    };
  const caughtByList: [Change, string][] = [
    [
      rekeyed(
        underAlias((type) => type === "approved" || type === "decided"),
        [APPS_KEY.line],
      ),
      "which the list of signers does not give them",
    ],
    [
      rekeyed(
        underAlias((type) => type === "decided"),
        [APPS_KEY.line],
      ),
      "which was given under another login",
    ],
    [rekeyed(swapSignatures, [APPS_KEY.line]), "which the list of signers does not give them"],
    [rekeyed(leftOut, []), "maintainer, who is on the list of signers, without their signature"],
  ];
  for (const [change, flaw] of caughtByList) {
    expect(await verify(change)).toContain("Verified");
    expect(await verify(change, LIST)).toContain(flaw);
  }
});

story("a signed /accept covers its agents, and a signed approval can be carried over", async ({ world }) => {
  const { maintainer, agent, reviewer } = world;
  const lines = (first: string, last: string) => ({ "src/list.ts": `${first}\n${"-\n".repeat(9)}${last}\n` });
  const policy = `approvers: { keys: { reviewer: ["${KEY.line}"] } }\ncarry_over: clean-merge\n`;
  await maintainer.push("main", { [POLICY]: policy, ...lines("a", "z") });
  const issue = await maintainer.openIssue("- [ ] Edit `src/list.ts`");
  await maintainer.comment(issue, "/objective");
  const { body, lineToCopy } = await issue.draft();
  const { id: repository } = await maintainer.send<{ id: number }>("GET", "");
  const digest = /Draft `(\w{64})`/.exec(body)?.[1];
  const draft = Subject.parse({ repository, thread: issue.number, digest, session: null, revision: 0 });
  await reviewer.comment(issue, signedComment(KEY, draft, [lineToCopy.replace(/@.*/, "@agent")], world.now()));
  const pull = await agent.propose("work", lines("A", "z"), { body: `Closes #${issue.number}` });
  await sign(world, pull, undefined, reviewer);
  await maintainer.push("main", lines("a", "Z"));
  await agent.updateBranch(pull);
  await agent.merge(pull);

  const [text, signers] = [await exportOf(world), parseAllowedSigners(`reviewer ${KEY.line}`, "list")];
  const { counts } = await verifyText(text, { key: publicKeyOf(world), signers });
  expect(counts).toMatchObject({ signed: 2, unsigned: 0, carried: 1, merges: 1, unvouched: 0 });
  const [widened, unsigned] = [new Forgery(text), new Forgery(text)];
  widened.find(issue.number, "objective-accepted")[0]?.event.agents.push({ id: 1, login: "other", bot: true });
  await expect(verifyText(widened.text(2), { key: widened.key })).rejects.toThrow("other commands");
  unsigned.remove(...unsigned.find(issue.number, "signed"));
  await expect(verifyText(unsigned.text(2), { key: unsigned.key })).rejects.toThrow("by reviewer that is not signed");
});

story("verify reads the list from a file, and ssh-keygen checks a receipt's signature", async ({ world, skip }) => {
  const thread = await mergeSigned(world);
  const dir = tempFolder();
  const write = (name: string, text: string | Buffer): void => writeFileSync(join(dir, name), text);
  write("ledger.jsonl", await exportOf(world));
  write("app.pub", publicKeyOf(world).export({ type: "spki", format: "pem" }));
  write("allowed_signers", LIST);
  const verify = (list: string) =>
    runCli(dir, ["verify", "ledger.jsonl", "--key", "app.pub", "--signers", list]).finished;
  expect((await verify("allowed_signers")).stdout).toContain("3 grants signed with a key on your list, 0 not\n");
  expect(await verify("missing")).toMatchObject({ status: 1, stderr: expect.stringContaining("Cannot read missing") });

  const receipt = await runCli(dir, ["receipt", world.repo, String(thread)], world.env).finished;
  const { binding, signatures } = JSON.parse(atob(JSON.parse(receipt.stdout).payload)).predicate;
  const text = expect.stringContaining(`\ndigest ${binding.digest}\n`);
  expect(signatures).toMatchObject([{ by: { login: "maintainer" }, key: KEY.line, namespace: NAMESPACE, text }]);

  if (!HAS_SSH_KEYGEN) skip("needs ssh-keygen");
  write("approval.sig", signatures[0].signature);
  const args = `-Y verify -f allowed_signers -I maintainer -n ${NAMESPACE} -s approval.sig`.split(" ");
  const check = (input: string): string =>
    execFileSync("ssh-keygen", args, { cwd: dir, input, encoding: "utf8", stdio: "pipe" });
  expect(check(signatures[0].text)).toContain(`Good "${NAMESPACE}" signature for maintainer`);
  expect(() => check(`${signatures[0].text}/allow **\n`)).toThrow("incorrect signature");
});

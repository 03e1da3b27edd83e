import { expect, it } from "vitest";
import { blockOf, lacksTools, openSandbox } from "./run-page.ts";

const step = (text: string): string => blockOf("solo.md", text);
const audit = (text: string): string => blockOf("auditor.md", text);

it.skipIf(lacksTools)("the solo maintainer's path, and then the auditor's, work as they are written", async () => {
  const shell = (await openSandbox()).openShell();
  await shell.run(blockOf("sandbox.md", "maintainer:x@"));
  // There is no security key here.
  await shell.run(step("ssh-keygen").replace("ed25519-sk", "ed25519 -N ''"));
  await shell.run(step("countersign init"));
  expect(await shell.run(step("countersign protect"), [/Create it\?/, "y\n"])).toContain("Nobody can bypass the check");

  expect(await shell.run(step("gh pr create"))).toContain("/pull/1");
  await shell.run("gh pr comment --body /approve");
  await shell.sees("gh pr view --comments | cat", /only your signature lets anything through/);
  await shell.sees("gh pr merge --squash --admin", /"countersign" is failing/);

  await shell.run(step("countersign approve"), [/\+hello.*Approve\?/s, "y\n"]);
  expect(await shell.run("gh pr view 1 | cat")).toContain("MERGED");
  expect(await shell.run("gh issue list | cat")).not.toContain("bypassed");

  await shell.sees("countersign ledger show acme/app 1", /merged it as/);
  // An auditor's clone has never had the branch.
  await shell.run("git push origin :hello && cd .. && rm -rf app");
  await shell.run(`${blockOf("sandbox.md", "maintainer:x@")}cd ..`);
  await shell.run(audit("ledger export"));
  expect(await shell.run("cat report.html")).toContain("hello.txt");
  const verified = await shell.run(audit("--git app"));
  expect(verified).toContain("1 landed exactly as approved");
  expect(verified).not.toMatch(/bypass:/i);
  expect(await shell.run(audit("receipt.json"))).toContain("Verified a receipt for acme/app#1");

  const again = `echo "maintainer $(cat ~/.ssh/countersign.pub)" > signers
    countersign verify ledger.jsonl --key countersign.pub --signers signers --head ${/Head (\w+)/.exec(verified)?.[1]}`;
  expect(await shell.run(again)).toContain("1 grant signed with a key on your list, 0 not");
});

import { describe, expect } from "vitest";
import type { Check } from "../../src/sandbox/script/read-check.ts";
import {
  approvedProposal,
  approveLine,
  EDIT,
  expectAccepted,
  expectCheck,
  expectRefused,
  expectShut,
  OTHER_EDIT,
  POLICY,
  story,
} from "../support/world.ts";

story.for<[string, (check: Check) => string]>([
  ["bare", () => "/approve"],
  ["in capitals", (check) => approveLine(check).toUpperCase()],
  ["with stray spaces", (check) => `  ${approveLine(check).replace(" ", " \t ")}  `],
  ["between sentences, with CRLF", (check) => `Read it all.\r\n${approveLine(check)}\r\nThanks!\r\n`],
  ["with 12 digits", ({ digest, revision }) => `/approve ${digest.slice(0, 12)}@${revision}`],
  ["with sha256: and all 64 digits", ({ digest, revision }) => `/approve sha256:${digest}@${revision}`],
  [
    "by e-mail",
    (check) => `${approveLine(check)}\r\n\r\n-- \r\nSent from a phone\r\n\r\nThe App wrote:\r\n> /deny\r\n`,
  ],
  ["right above a signature's dashes", (check) => `${approveLine(check)}\n--\nSent from a phone`],
])("/approve works when typed %s", async ([, type], { world }) => {
  const pull = await world.agent.propose("work", EDIT);

  await expectAccepted(pull, await world.reviewer.comment(pull, type(await pull.check())));

  await expectCheck(pull, "success", "authorized");
});

story("a mistyped /approve is answered with the line to use", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);
  const check = await pull.check();
  const { digest, revision } = check;

  for (const argument of [
    `${digest.slice(0, 11)}@${revision}`,
    `${"0".repeat(16)}@${revision}`,
    `${digest.slice(0, 16)}@${revision + 1}`,
    check.head,
    "please",
  ]) {
    await expectRefused(pull, await world.reviewer.comment(pull, `/approve ${argument}`), approveLine(check));
  }

  await expectCheck(pull, "action_required", "approval-needed");
});

story("a bare /approve still works after a rebase that kept the digest", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);
  await world.agent.rebase("work");

  await world.reviewer.comment(pull, "/approve");

  await expectCheck(pull, "success", "authorized");
});

describe("/approve grants nothing", () => {
  story("in a quote, in code, in an HTML comment or in a sentence", async ({ world }) => {
    const pull = await world.agent.propose("work", EDIT);
    const line = approveLine(await pull.check());

    for (const body of [
      `> ${line}`,
      `> The App says:\n${line}`,
      `\`\`\`\n${line}\n\`\`\``,
      `~~~text\n${line}`,
      `Like this:\n\n    ${line}`,
      `\`${line}\``,
      `Type \`\n${line}\n\` when you are ready`,
      `<!--\n${line}\n-->`,
      `Hidden <!--\n${line}\n--> here`,
      `<pre>\n\n${line}\n\n</pre>`,
      `I would not ${line}`,
    ]) {
      const comment = await world.reviewer.comment(pull, body);
      expect((await pull.answerTo(comment)).thumbsUp, body).toBe(false);
      expect((await pull.check()).conclusion, body).toBe("action_required");
    }
  });

  story.for(["agent", "reviewer"] as const)("when the %s edits it into an old comment", async (editor, { world }) => {
    const pull = await world.agent.propose("work", EDIT);
    const old = await world.reviewer.comment(pull, "I will look tomorrow.");

    await world[editor].editComment(old, (await pull.check()).linesToCopy);
    await world.reviewer.comment(pull, "/countersign");

    await expectCheck(pull, "action_required", "approval-needed");
  });

  story("when it is edited into a comment that the App never heard of", async ({ world }) => {
    const pull = await world.agent.propose("work", EDIT);
    const { linesToCopy } = await pull.check();

    await world.unannounced(
      async () => world.agent.editComment(await world.reviewer.comment(pull, "I will look tomorrow."), linesToCopy),
      () => [],
    );
    await world.reviewer.comment(pull, "/countersign");

    await expectCheck(pull, "action_required", "approval-needed");
  });
});

story.for(["edited", "deleted"])("an approval whose comment is %s is void", async (fate, { world }) => {
  const { pull, approval } = await approvedProposal(world);

  if (fate === "edited") await world.reviewer.editComment(approval, `${approval.body}\n\nNice work.`);
  else await world.reviewer.deleteComment(approval);

  await expectShut(pull);
  await world.reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

story("an approval whose deletion is announced before its creation is void", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);

  await world.unannounced(
    async () => world.reviewer.deleteComment(await world.reviewer.approve(pull)),
    (held) => held.toReversed(),
  );

  await expectShut(pull);
});

story("a prefix that two published digests share is refused as ambiguous", async ({ world }) => {
  // Found by a birthday search: added as src/nonce.ts, these give digests with the same first 12 digits.
  const pull = await world.agent.propose("work", { "src/nonce.ts": "export const nonce = 138415148;\n" });
  const first = await pull.check();
  await world.agent.push("work", { "src/nonce.ts": "export const nonce = 131570760;\n" });
  const second = await pull.check();
  expect(second.digest).not.toBe(first.digest);
  expect(second.digest.slice(0, 12)).toBe(first.digest.slice(0, 12));

  const command = await world.reviewer.comment(pull, `/approve ${first.digest.slice(0, 12)}@${second.revision}`);

  await expectRefused(pull, command, /ambiguous|more than one/i);
  await expectCheck(pull, "action_required", "approval-needed");
  await world.reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

describe("reviews", () => {
  story.for(["COMMENT", "APPROVE"] as const)(
    "under approvers.reviews, /approve counts in the body of a review (%s)",
    async (event, { world }) => {
      await world.maintainer.push("main", { [POLICY]: "approvers: { reviews: true }\n" });
      const pull = await world.agent.propose("work", EDIT);

      await world.reviewer.review(pull, event, `Checked the retry budget.\n\n${(await pull.check()).linesToCopy}`);

      await expectCheck(pull, "success", "authorized");
    },
  );

  story("a stale line in a review is answered with the new one", async ({ world }) => {
    const pull = await world.agent.propose("work", EDIT);
    const { linesToCopy } = await pull.check();
    await world.agent.push("work", OTHER_EDIT);

    await world.reviewer.review(pull, "APPROVE", linesToCopy);

    const line = approveLine(await expectShut(pull));
    expect(await pull.replies()).toMatchObject([{ body: expect.stringContaining(line) }]);
  });
});

describe("/countersign", () => {
  story("catches up with a push that was never announced", async ({ world }) => {
    const { pull } = await approvedProposal(world);
    await world.unannounced(
      () => world.agent.push("work", OTHER_EDIT),
      () => [],
    );
    expect(await pull.checksOn(world.clone.tip("work"))).toEqual([]);

    await expectAccepted(pull, await world.reviewer.comment(pull, "/countersign"));

    await expectCheck(pull, "failure", "digest-mismatch");
  });

  story("help lists the commands, and that reply is not taken for one", async ({ world }) => {
    const pull = await world.agent.propose("work", EDIT);

    const { replies } = await pull.answerTo(await world.reviewer.comment(pull, "/countersign help"));

    expect(replies).toHaveLength(1);
    for (const command of ["/approve", "/revoke", "/deny", "/countersign"]) expect(replies[0]).toContain(command);
    await expectCheck(pull, "action_required", "approval-needed");
  });

  story("needs write permission", async ({ world }) => {
    const pull = await world.agent.propose("work", EDIT);

    await expectRefused(pull, await world.outsider.comment(pull, "/countersign"), /write/i);
  });
});

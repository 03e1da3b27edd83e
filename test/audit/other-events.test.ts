import { expect, onTestFinished, test } from "vitest";
import { tellStory } from "../../src/audit/describe-event.ts";
import type { Account, Oid } from "../../src/core/ids.ts";
import type { EventOf, LedgerEvent } from "../../src/core/ledger/events.ts";
import type { LedgerEntry } from "../../src/core/ledger/ledger-entry.ts";
import { openStore } from "../../src/store/database/open-store.ts";
import { KeyFile } from "../../src/store/ledger/key-file.ts";
import { appendToLedger } from "../../src/store/ledger/ledger.ts";
import { findRepository } from "../../src/store/repositories.ts";
import { entriesIn, exportOf, publicKeyOf, verifyText } from "../support/ledger.ts";
import { reportOn } from "../support/report.ts";
import { releasedFiles } from "../upgrade/released.ts";
import { THREADS } from "./fixture.ts";
import { Forgery } from "./forge.ts";

const account = (id: number, login: string): Account => ({ id, login, bot: login.endsWith("[bot]") }) as Account;
const BOT = account(77, "release[bot]");
const COMMIT = "a".repeat(40) as Oid;
/** In the release's repository without a policy. */
const [OPEN, OWN] = [2, 5];

async function ledgerWith(events: (before: LedgerEntry[]) => [subject: string, event: LedgerEvent][]) {
  const world = { env: releasedFiles().env, repo: "acme/plain" };
  const { db, close } = await openStore(world.env.DATABASE_URL as string);
  onTestFinished(close);
  const repository = await findRepository(db, world.repo);
  const report = () => reportOn(world);
  const [before, entries] = [await report(), entriesIn(await exportOf(world))];
  const added = events(entries).map(([subject, event]) => ({ subject: `${repository.id}/${subject}`, event }));
  const now = Date.parse((entries.at(-1) as LedgerEntry).at);
  await appendToLedger(db, repository.id, added, now, new KeyFile(world.env.LEDGER_KEY_PATH as string));
  return { world, before, after: await report(), story: (number: number) => tellStory(db, repository, number) };
}

test("what was only noted is listed, and counts as no proposal and no bypass", async () => {
  const run = { type: "noted", how: "dispatch", workflow: "release.yml", digest: null } as const;
  const { world, before, after, story } = await ledgerWith(() => [
    ["run/9", { ...run, by: BOT, run: 9, attempt: 1 }],
    ["run/8", { ...run, by: account(1, "maintainer"), run: 8, attempt: 2 }],
    [
      `push/..${COMMIT}`,
      { type: "noted", how: "push", by: BOT, branch: "main", before: null, after: COMMIT, forced: false },
    ],
    [`pull/${OWN}`, { type: "noted", how: "merge", by: account(78, "agent[bot]"), head: COMMIT, commit: COMMIT }],
  ]);
  expect(after.totals).toEqual({ ...before.totals, noted: 4 });
  const noted = after.proposals.filter(({ outcome }) => outcome === "noted");
  expect(noted.map(({ agent, kind }) => `${agent} ${kind}`).sort()).toEqual([
    "agent[bot] pull_request",
    "maintainer workflow_dispatch",
    "release[bot] push",
    "release[bot] workflow_dispatch",
  ]);
  expect(after.page).toContain("maintainer ran the approved run 8 of release.yml again");
  expect(after.page).not.toContain("What went round the gate");
  expect((await story(OWN)).at(-1)).toContain("agent[bot], an agent, merged it while it was not governed");
  const { counts, notes } = await verifyText(await exportOf(world), { key: publicKeyOf(world) });
  expect({ counts, notes }).toMatchObject({ counts: { noted: 4, bypasses: 0 }, notes: [] });
});

test.for([
  [["maintainer"], []],
  [
    ["maintainer", "reviewer"],
    ["maintainer", "reviewer"],
  ],
])(
  "approvals by %j, who are ruled out, are reported as those of %j, in entries of version 2",
  async ([logins, approvers]) => {
    const { world, after } = await ledgerWith((entries) => {
      const last = entries.findLast(({ proposal }) => proposal.endsWith(`/pull/${OPEN}`));
      const { digest, session, revision } = ((last as LedgerEntry).event as EventOf<"decided">).facts;
      const binding = { digest, session, revision } as EventOf<"approved">["binding"];
      return (logins as string[]).map((login, id) => [
        `pull/${OPEN}`,
        { type: "approved", by: account(id, login), comment: `comment/${id}`, binding, ruledOut: true },
      ]);
    });
    expect(after.proposals.find(({ number }) => number === OPEN)?.approvers).toEqual(approvers);
    expect(entriesIn(await exportOf(world)).at(-1)?.v).toBe(2);
  },
);

test.for([
  ["is open", THREADS.open, "it releases a proposal whose session is open"],
  ["is denied", THREADS.bypassed, "it releases a proposal that is denied"],
] as const)("a ledger that releases a pull request which %s is refused", async ([, thread, flaw]) => {
  const forgery = new Forgery();
  const last = forgery.find(thread, "decided").at(-1) as LedgerEntry;
  forgery.entries.push({ ...last, event: { type: "released" } });
  await expect(verifyText(forgery.text(), { key: forgery.key })).rejects.toThrow(flaw);
});

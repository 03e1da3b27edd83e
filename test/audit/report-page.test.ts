import { expect, test } from "vitest";
import type { Account, Digest, Oid, SessionId } from "../../src/core/ids.ts";
import type { LedgerEvent } from "../../src/core/ledger/events.ts";
import { openStore } from "../../src/store/database/open-store.ts";
import { KeyFile } from "../../src/store/ledger/key-file.ts";
import { appendToLedger } from "../../src/store/ledger/ledger.ts";
import { findRepository } from "../../src/store/repositories.ts";
import { reportOn } from "../support/report.ts";
import { releasedFiles } from "../upgrade/released.ts";

const by = { id: 9, login: "agent[bot]", bot: true } as Account;
const run = { how: "dispatch", by, run: 1, attempt: 1, digest: null } as const;
const NOTED: LedgerEvent = { type: "noted", ...run, workflow: "release.yml" };
const BYPASS: LedgerEvent = { type: "bypassed", ...run, cancelled: true };

/** A ledger with these entries, in batches that are a second apart. */
async function ledgerOf(...batches: [subject: string, event: LedgerEvent][][]) {
  const world = { env: releasedFiles().env, repo: "acme/app" };
  const { db, close } = await openStore(world.env.DATABASE_URL);
  const { id } = await findRepository(db, world.repo);
  const key = new KeyFile(world.env.LEDGER_KEY_PATH);
  for (const [index, batch] of batches.entries()) {
    const events = batch.map(([subject, event]) => ({ subject: `${id}/${subject}`, event }));
    await db.transaction().execute((transaction) => appendToLedger(transaction, id, events, index * 1000, key));
  }
  await close();
  return world;
}

const many = (count: number, entry: (index: number) => [string, LedgerEvent]) =>
  Array.from({ length: count }, (_, index) => entry(index + 1));

test("a page has 200 rows, with an old bypass before all that is newer, and says what it left out", async () => {
  const world = await ledgerOf(
    [["run/999", BYPASS]],
    many(250, (index) => [`run/${index}`, NOTED]),
  );

  const { page, proposals } = await reportOn(world);

  const rows = page.match(/<details>.*?<\/details>/gs);
  expect([proposals.length, rows?.length]).toEqual([251, 200]);
  expect(rows?.[0]).toContain("Bypassed");
  expect(page).toMatch(/shows 200 of 251 rows.*no bypass, caught change or denial.*--format csv/);
});

test("long timelines and long texts leave the page small, and it counts the denials that it left out", async () => {
  const denial = (index: number): LedgerEvent => ({ type: "denied", by, comment: `c/${index}`, why: "<".repeat(900) });
  const world = await ledgerOf(
    many(20, (index) => [`pull/${index}`, NOTED]),
    many(800, (index) => [`pull/${1 + (index % 20)}`, denial(index)]),
  );

  const { page, totals } = await reportOn(world);

  const shown = page.split("<details>").length - 1;
  expect(totals.denials).toBe(800);
  expect(page.length).toBeLessThan(600_000);
  expect(page).toContain(`and ${800 - 40 * shown} of the denials`);
  expect(page).toContain("This leaves out 11 of 41 entries. <code>countersign ledger show acme/app 20</code>");
});

test("a merge whose authority proves withdrawn after the period is not counted in it, and its denial is", async () => {
  const [commit, digest] = ["a".repeat(40) as Oid, "b".repeat(64) as Digest];
  const binding = { digest, session: "session" as SessionId, revision: 1 };
  const landed = { head: commit, commit, onto: commit, tip: commit, method: "squash" } as const;
  const said = { by, comment: "comment/1" };
  const withdrawn = { by, binding, commit, run: null, reasons: [], withdrawals: [said], observed: false };
  const world = await ledgerOf(
    [["pull/1", { type: "merged", by, at: 0, binding, authorized: true, required: true, ...landed }]],
    [
      ["pull/1", { type: "denied", ...said, why: "" }],
      ["pull/1", { type: "bypassed", how: "withdrawn", ...withdrawn }],
    ],
  );

  const before = await reportOn(world, { since: 0, until: 1000 });
  const after = await reportOn(world, { since: 1000, until: Infinity });

  expect(before).toMatchObject({ totals: { merged: 0, bypasses: 0 }, proposals: [{ outcome: "bypassed" }] });
  expect(after.totals).toMatchObject({ merged: 0, bypasses: 1, denials: 1 });
});

import { expect, onTestFinished, test } from "vitest";
import { digest } from "../../src/core/digest.ts";
import type { Oid } from "../../src/core/ids.ts";
import { checkAlone, checkAt } from "../../src/core/verdict/check-at.ts";
import { renderCheck } from "../../src/markdown/render-check.ts";
import { openStore } from "../../src/store/database/open-store.ts";
import { findStandings } from "../../src/store/standings.ts";
import { openTestStore } from "../store/open-test-store.ts";
import { releasedFiles } from "./released.ts";

test("each standing that the release stored concludes what it did, and its check need not be posted again", async () => {
  const store = await openStore(releasedFiles().env.DATABASE_URL as string);
  onTestFinished(() => store.close());
  const rows = await store.db.selectFrom("standings").selectAll().execute();
  const checks = await store.db.selectFrom("checks").selectAll().execute();
  expect(rows.length).toBeGreaterThan(10);

  for (const row of rows) {
    const samePlace = (one: { commit_id: string; name: string }) =>
      one.commit_id === row.commit_id && one.name === row.name;
    const all = await findStandings(store.db, { repository: row.repository_id, commit: row.commit_id as Oid });
    const here = all.filter(({ name }) => name === row.name);
    const read = here.find(({ proposal }) => proposal === row.proposal_id)?.standing;
    const { conclusion, report, statusComment } = JSON.parse(row.standing);
    expect(read && checkAlone(read.verdict)).toEqual({ conclusion, reasons: report.reasons });
    expect(read?.text.statusComment).toBe(statusComment);
    const check = checkAt(here);
    if (row.live) expect(check && digest(renderCheck(check))).toBe(checks.find(samePlace)?.fingerprint);
  }
});

const commit = "a".repeat(40) as Oid;

async function readBack(...stored: unknown[]) {
  const { db } = await openTestStore();
  const rows = stored.map((one, index) => ({
    proposal_id: `p${index}`,
    number: index + 1,
    standing: JSON.stringify(one),
  }));
  const place = { repository_id: 1, commit_id: commit, name: "countersign", live: 1 };
  await db
    .insertInto("standings")
    .values(rows.map((row) => ({ ...row, ...place })))
    .execute();
  return findStandings(db, { repository: 1, commit });
}

const earlier = (conclusion: string, reasons: string[], more = {}) => ({
  conclusion,
  title: "Title",
  summary: "Summary",
  report: { reasons, lines: [] },
  ...more,
});

test.for([
  ["a denial in observe mode", earlier("neutral", ["denied"])],
  ["a run that was recorded", earlier("neutral", ["not-governed"])],
  ["a group that is observed", earlier("neutral", ["not-governed", "approval-needed"], { members: [1, 2] })],
  ["a group with other changes", earlier("failure", ["digest-mismatch"], { members: [1] })],
  ["a head that was merged and spent", earlier("action_required", ["approval-needed"])],
] as const)("an earlier standing of %s concludes what it did", async ([, stored]) => {
  expect(checkAt(await readBack(stored))).toMatchObject({
    conclusion: stored.conclusion,
    reasons: stored.report.reasons,
  });
});

test("an outsider's earlier standing still gives way", async () => {
  const standings = await readBack(
    earlier("action_required", ["approval-needed"], { base: "main", since: 9, outsider: true }),
    earlier("success", ["authorized"], { base: "main", since: 5 }),
  );
  expect(checkAt(standings)?.conclusion).toBe("success");
});

test.for([null, {}, earlier("success", ["fine"]), earlier("success", ["authorized"], { title: 1 })])(
  "a damaged standing fails its check: %j",
  async (stored) => {
    expect(checkAt(await readBack(stored))).toMatchObject({ conclusion: "failure", reasons: ["cannot-evaluate"] });
  },
);

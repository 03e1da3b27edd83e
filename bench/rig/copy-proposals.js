import Sqlite from "better-sqlite3";
import { Kysely, SqliteDialect } from "kysely";
import { pullRequestId } from "../../dist/gate/pull-request-state.js";
import { loadProposal, saveProposal } from "../../dist/store/proposals.js";
import { findStandings, saveStanding } from "../../dist/store/standings.js";

/** Above the number of any pull request that is really opened. */
const FIRST_NUMBER = 1_000_000;

/** Stores copies of an open proposal's state and standing under new numbers, until `total` are open. */
export async function copyProposals(databaseUrl, total) {
  const database = new Sqlite(databaseUrl.replace("sqlite:", ""));
  const kysely = new Kysely({ dialect: new SqliteDialect({ database }) });
  await kysely.transaction().execute(async (db) => {
    const open = database.prepare("select count(*) from proposals where open = 1").pluck().get();
    const row = database.prepare("select * from proposals where number = 2").get();
    const [state, [standing]] = [await loadProposal(db, row.id), await findStandings(db, { proposal: row.id })];
    const index = { repository: row.repository_id, thread: row.thread, open: true, base: row.base };
    for (let number = FIRST_NUMBER + open; number < FIRST_NUMBER + total; number++) {
      const id = pullRequestId(row.repository_id, number);
      await saveProposal(db, { ...state, id, number }, { ...index, number, policyKey: row.policy_key });
      await saveStanding(db, { ...standing, proposal: id, number, commit: String(number).padStart(40, "0") });
    }
  });
  await kysely.destroy();
}

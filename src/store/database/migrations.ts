import { type ColumnDataType, type Kysely, type Migration, sql } from "kysely";
import type { Tables } from "../tables.ts";

type Columns = Record<string, ColumnDataType | `${"text" | "bigint"}?`>;

/** A trailing `?` allows null. Only types that SQLite and PostgreSQL read alike are used. */
async function createTable(db: Kysely<unknown>, name: string, key: string[], columns: Columns): Promise<void> {
  let table = db.schema.createTable<string>(name).addPrimaryKeyConstraint(`${name}_key`, key as never[]);
  for (const [column, type] of Object.entries(columns)) {
    const optional = type.endsWith("?");
    // PostgreSQL's integer has 32 bits where SQLite's has 64, and it refuses even to compare one with a larger number.
    const stored = type.replace("?", "").replace("integer", "bigint") as ColumnDataType;
    table = table.addColumn(column, stored, (it) => (optional ? it : it.notNull()));
  }
  await table.execute();
}

async function createIndex(db: Kysely<unknown>, table: string, columns: string[]): Promise<void> {
  await db.schema
    .createIndex(`${table}_by_${columns.join("_")}`)
    .on(table)
    .columns(columns)
    .execute();
}

/** They start at 0, also in the rows that a copy brings from an older database. */
async function addCounters(db: Kysely<unknown>, table: string, columns: string[]): Promise<void> {
  for (const column of columns) {
    await db.schema
      .alterTable(table)
      .addColumn(column, "bigint", (it) => it.notNull().defaultTo(0))
      .execute();
  }
}

/** The tables that 003 renames. A copy from an older database or backup has to rename them too. */
export const RENAMED = new Map<string, { name: keyof Tables; columns?: Record<string, string> }>([
  ["claims", { name: "links" }],
  ["petitions", { name: "run_answers", columns: { petition: "answer" } }],
  ["unclaimed_commits", { name: "passed_commits" }],
]);

/** Applied in name order. A migration that has been released never changes: add another. */
export const migrations: Record<string, Migration> = {
  "001-initial": {
    async up(db) {
      await createTable(db, "repositories", ["id"], {
        id: "bigint",
        installation_id: "bigint",
        owner: "text",
        name: "text",
        policy: "text?",
        policy_read_at: "bigint",
        last_valid_policy: "text?",
      });
      await createTable(db, "pins", ["repository_id", "login"], {
        repository_id: "bigint",
        login: "text",
        account_id: "bigint",
      });
      await createTable(db, "deliveries", ["id"], {
        id: "text",
        guid: "text",
        job_key: "text",
        notice: "text",
        received_at: "bigint",
        recovered: "integer",
        done: "integer",
      });
      await createIndex(db, "deliveries", ["job_key", "done"]);
      await createTable(db, "recoveries", ["guid"], { guid: "text", recovered_at: "bigint" });
      await createTable(db, "marks", ["name"], { name: "text", at: "bigint" });
      await createTable(db, "backlog", ["key"], {
        key: "text",
        job: "text",
        repository_id: "bigint",
        installation_id: "bigint",
        turn: "bigint",
      });
      await createIndex(db, "backlog", ["installation_id", "turn"]);
      await createIndex(db, "backlog", ["repository_id"]);
      await createTable(db, "budgets", ["installation_id"], {
        installation_id: "bigint",
        allowance: "integer",
        spent: "integer",
        renews_at: "bigint",
      });
      await createTable(db, "jobs", ["key"], {
        key: "text",
        job: "text",
        kind: "text",
        repository_id: "bigint",
        priority: "integer",
        due_at: "bigint",
        version: "integer",
        attempts: "integer",
        last_error: "text?",
        since: "bigint",
        holder: "text?",
        held_until: "bigint?",
      });
      await createIndex(db, "jobs", ["priority", "due_at"]);
      await createTable(db, "pauses", ["installation_id"], { installation_id: "bigint", resume_at: "bigint" });
      await createTable(db, "proposals", ["id"], {
        id: "text",
        repository_id: "bigint",
        number: "integer",
        thread: "text",
        open: "integer",
        base: "text?",
        policy_key: "text",
        approvals: "integer",
        state: "text",
      });
      await createIndex(db, "proposals", ["repository_id", "open", "base", "id"]);
      await createIndex(db, "proposals", ["repository_id", "number"]);
      await createTable(db, "standings", ["proposal_id", "commit_id", "name"], {
        proposal_id: "text",
        repository_id: "bigint",
        number: "integer",
        commit_id: "text",
        name: "text",
        live: "integer",
        standing: "text",
      });
      await createIndex(db, "standings", ["repository_id", "commit_id"]);
      await createIndex(db, "standings", ["repository_id", "number"]);
      await createTable(db, "checks", ["repository_id", "commit_id", "name"], {
        repository_id: "bigint",
        commit_id: "text",
        name: "text",
        fingerprint: "text?",
        passing: "integer",
        published_at: "bigint",
        run_id: "bigint?",
        newest_run_id: "bigint?",
      });
      await createTable(db, "publications", ["proposal_id", "digest", "revision", "answered"], {
        proposal_id: "text",
        digest: "text",
        revision: "integer",
        github_at: "bigint",
        sent_at: "bigint",
        answered: "integer",
      });
      await createTable(db, "status_comments", ["proposal_id"], {
        proposal_id: "text",
        comment_id: "bigint?",
        node_id: "text?",
        fingerprint: "text?",
        uncertain: "integer",
      });
      await createTable(db, "answers", ["repository_id", "number", "comment_key"], {
        repository_id: "bigint",
        number: "integer",
        comment_key: "text",
        node_id: "text",
        account_id: "bigint",
        reply: "text?",
        state: "text",
        created_at: "bigint",
      });
      await createTable(db, "objectives", ["repository_id", "issue"], {
        repository_id: "bigint",
        issue: "integer",
        state: "text",
      });
      await createTable(db, "claims", ["proposal_id", "issue"], {
        repository_id: "bigint",
        issue: "integer",
        proposal_id: "text",
        number: "integer",
        progress: "text",
      });
      await createIndex(db, "claims", ["repository_id", "issue"]);
      await createTable(db, "uses", ["repository_id", "agent", "proposal_id"], {
        repository_id: "bigint",
        agent: "text",
        proposal_id: "text",
      });
      await createTable(db, "dispatches", ["session"], {
        session: "text",
        repository_id: "bigint",
        workflow: "text",
        state: "text",
        claimed_at: "bigint",
        dispatch: "text",
      });
      await createIndex(db, "dispatches", ["repository_id", "state"]);
      await createTable(db, "petitions", ["repository_id", "run_id", "attempt"], {
        repository_id: "bigint",
        run_id: "bigint",
        attempt: "integer",
        petition: "text",
      });
      await createTable(db, "runs", ["repository_id", "run_id"], {
        repository_id: "bigint",
        run_id: "bigint",
        awaits_inputs: "integer",
        state: "text",
        updated_at: "bigint",
      });
      await createIndex(db, "runs", ["repository_id", "awaits_inputs"]);
      await createTable(db, "dispatch_hints", ["id"], {
        id: "text",
        repository_id: "bigint",
        hint: "text",
        received_at: "bigint",
      });
      await createTable(db, "spent_tokens", ["id"], { id: "text", expires_at: "bigint" });
      await createTable(db, "merge_groups", ["repository_id", "commit_id"], {
        repository_id: "bigint",
        commit_id: "text",
        state: "text",
      });
      await createTable(db, "documents", ["digest"], { digest: "text", body: "text" });
      await createTable(db, "ledger", ["repository_id", "seq"], {
        repository_id: "bigint",
        seq: "bigint",
        proposal_id: "text",
        body: "text",
        hash: "text",
        signer: "text",
        signature: "text",
      });
      await createIndex(db, "ledger", ["proposal_id", "seq"]);
    },
  },
  "002-pushes-and-redactions": {
    async up(db) {
      await createTable(db, "pushed_commits", ["repository_id", "commit_id", "push_id"], {
        repository_id: "bigint",
        commit_id: "text",
        push_id: "text",
        push: "text",
        brought: "integer",
      });
      await createTable(db, "unclaimed_commits", ["repository_id", "commit_id", "number"], {
        repository_id: "bigint",
        commit_id: "text",
        number: "integer",
      });
      await createIndex(db, "unclaimed_commits", ["repository_id", "number"]);
      await createTable(db, "redactions", ["repository_id", "hash"], { repository_id: "bigint", hash: "text" });
      await createTable(db, "overwrites", ["repository_id", "commit_id", "name", "digest"], {
        repository_id: "bigint",
        commit_id: "text",
        name: "text",
        digest: "text",
      });
    },
  },
  "003-plain-names": {
    async up(db) {
      for (const [table, { name, columns = {} }] of RENAMED) {
        await db.schema.alterTable(table).renameTo(name).execute();
        for (const [from, to] of Object.entries(columns))
          await db.schema.alterTable(name).renameColumn(from, to).execute();
      }
      await createTable(db, "spans", ["repository_id", "after_id", "before_id"], {
        repository_id: "bigint",
        after_id: "text",
        before_id: "text",
        span: "text",
        saved_at: "bigint",
      });
    },
  },
  "004-isolation": {
    async up(db) {
      await addCounters(db, "jobs", ["lane", "crashes", "tried_at", "outage"]);
      await sql`update jobs set lane = installation_id from repositories where id = repository_id`.execute(db);
      await db.schema.dropIndex("jobs_by_priority_due_at").execute();
      await createIndex(db, "jobs", ["lane", "priority", "due_at"]);
      await addCounters(db, "backlog", ["green"]);

      await createTable(db, "bookmarks", ["repository_id", "number"], {
        repository_id: "bigint",
        number: "integer",
        comment_id: "bigint",
      });
      await createTable(db, "offers", ["repository_id", "issue", "id"], {
        repository_id: "bigint",
        issue: "integer",
        id: "text",
        offer: "text",
        saved_at: "bigint",
      });
      await createIndex(db, "answers", ["repository_id", "number", "state"]);
      await createIndex(db, "answers", ["repository_id", "number", "account_id", "created_at"]);
      await addCounters(db, "standings", ["settled"]);
      await db.schema.alterTable("proposals").addColumn("used_at", "bigint").execute();
      for (const index of ["standings_by_repository_id_commit_id", "standings_by_repository_id_number"])
        await db.schema.dropIndex(index).execute();
      await db.schema.dropIndex("proposals_by_repository_id_number").execute();
      await createIndex(db, "standings", ["repository_id", "commit_id", "name", "settled", "number"]);
      await createIndex(db, "standings", ["repository_id", "number", "settled"]);
      await createIndex(db, "proposals", ["repository_id", "number", "used_at"]);
      await createTable(db, "filed_digests", ["repository_id", "prefix", "number", "proposal_id"], {
        repository_id: "bigint",
        number: "integer",
        prefix: "text",
        proposal_id: "text",
      });
      await addCounters(db, "jobs", ["account_id", "other_id", "other_version"]);
      // A job from before this column may take a green away.
      for (const column of ["doubt_version", "firm_version"])
        await sql`alter table jobs add column ${sql.ref(column)} bigint not null default 1`.execute(db);
      await createTable(db, "spending", ["installation_id", "at", "account_id"], {
        installation_id: "bigint",
        at: "bigint",
        account_id: "bigint",
        requests: "integer",
        writes: "integer",
        content: "integer",
      });
    },
  },
};

import { appendFileSync, existsSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import type * as records from "./records.ts";
import { Table } from "./table.ts";

export type Store = ReturnType<typeof createTables>;

export function openStore(dataDir: string): Store {
  const file = join(dataDir, "journal.jsonl");
  const store = createTables((name, change) => appendFileSync(file, `${JSON.stringify([name, change])}\n`));
  if (!existsSync(file)) return store;
  const journal = readFileSync(file);
  let start = 0;
  for (let end = journal.indexOf("\n"); end !== -1; end = journal.indexOf("\n", start)) {
    const [name, change] = JSON.parse(journal.toString("utf8", start, end));
    const table: { replay(change: never): void } = store[name as keyof Store];
    table.replay(change as never);
    start = end + 1;
  }
  // A process killed in mid-write leaves half a line, which the next entry must not be glued to.
  truncateSync(file, start);
  return store;
}

export function createTables(journal: (name: string, change: unknown) => void) {
  const table = <Row extends { id: number }>(name: string, groupOf: (row: Row) => string | number): Table<Row> =>
    new Table(groupOf, (change) => journal(name, change));
  return {
    repositories: table<records.RepositoryRecord>("repositories", (row) => row.folder),
    issues: table<records.IssueRecord>("issues", (row) => row.repository),
    rulesets: table<records.RulesetRecord>("rulesets", (row) => row.repository),
    stacks: table<records.StackRecord>("stacks", (row) => row.repository),
    queueEntries: table<records.QueueEntryRecord>("queueEntries", (row) => row.repository),
    labels: table<records.LabelRecord>("labels", (row) => row.repository),
    comments: table<records.CommentRecord>("comments", (row) => row.issue),
    reviews: table<records.ReviewRecord>("reviews", (row) => row.issue),
    reactions: table<records.ReactionRecord>("reactions", (row) => row.subject),
    events: table<records.EventRecord>("events", (row) => row.issue),
    checkSuites: table<records.CheckSuiteRecord>("checkSuites", (row) => row.sha),
    checkRuns: table<records.CheckRunRecord>("checkRuns", (row) => row.sha),
    activity: table<records.ActivityRecord>("activity", (row) => row.repository),
    memberships: table<records.MembershipRecord>("memberships", (row) => row.team),
    workflows: table<records.WorkflowRecord>("workflows", (row) => row.repository),
    runs: table<records.RunRecord>("runs", (row) => row.repository),
    attempts: table<records.AttemptRecord>("attempts", (row) => row.run),
    jobs: table<records.JobRecord>("jobs", (row) => row.attempt),
    environments: table<records.EnvironmentRecord>("environments", (row) => row.repository),
    protectionRules: table<records.ProtectionRuleRecord>("protectionRules", (row) => row.environment),
  };
}

import { nameSubject } from "../audit/describe-event.ts";
import { type ExecutionAction, nameOf } from "../core/action/action.ts";
import type { LedgerEvent } from "../core/ledger/events.ts";
import { printable } from "../core/printable.ts";
import { count } from "../markdown/markdown.ts";
import type { DatabaseUrl } from "../store/database/database-url.ts";
import { StoredDocument } from "../store/ledger/documents.ts";
import { readHistory, subjectsOfThread } from "../store/ledger/ledger.ts";
import { loadRepository } from "../store/repositories.ts";
import { contains, parseOrNull } from "../store/rows.ts";
import type { Db } from "../store/tables.ts";
import { EXECUTION_KINDS, mask, type Target, wordsOf } from "./find-traces.ts";
import type { Redaction, Withdrawn } from "./redact.ts";

const LISTED = 10;
const ROWS = 1000;

const OUTCOMES: Record<Withdrawn["outcome"], string> = {
  ended: "has ended, and cannot run",
  sent: "had already been sent to GitHub, so cancel its run if it must not go on",
  over: "had already run or ended",
};

/** What a redaction did and what it could not reach, as lines for a terminal. They hold no argument. */
export async function describeRedaction(
  db: Db,
  engine: DatabaseUrl["engine"],
  target: Target,
  { digests, proposals, words }: Redaction,
): Promise<string[]> {
  const name = nameOf(target.action);
  const others = digests.filter((digest) => digest !== target.digest);
  const lines = [
    digests.includes(target.digest)
      ? `Redacted the arguments of ${name}, digest ${target.digest}.`
      : `The arguments of ${name}, digest ${target.digest}, are already withheld.`,
    ...others.map((digest) => `  The same proposal in another session or at another commit is withheld too: ${digest}`),
    ...proposals.map(({ id, url, outcome }) => `  The ${nameSubject(id)} ${OUTCOMES[outcome]}: ${url}`),
    `The ledger keeps the digest, and the name ${name}.`,
    "The App overwrites its status comment and its check runs: at once if a server is running, or else when one starts.",
    "",
    "Rotate the secret now: whoever could read the repository may have copied it. It can still be read in:",
    "  - the proposer's comment, and any that quotes it. Delete those",
    "  - the edit history of the App's status comments for it. Delete those; a new one will have no arguments",
    "  - older check runs, until the App has overwritten them",
    "  - a run's page and logs, notification mails, and the App's recent webhook deliveries on GitHub",
    "  - earlier backups, exports, receipts and reports, and the server's log. After restoring a backup, redact again",
    ...(engine === "sqlite" ? [] : ["  - PostgreSQL's write-ahead log, its archives and its base backups"]),
    ...(await quotations(db, proposals, words)),
    ...(await relatives(db, words)),
  ];
  return lines.map(printable);
}

async function quotations(db: Db, proposals: Withdrawn[], words: string[]): Promise<string[]> {
  const lines = new Set<string>();
  for (const { repository, number } of proposals) {
    const { owner, name } = await loadRepository(db, repository);
    for (const subject of await subjectsOfThread(db, repository, number)) {
      for (const { seq, event } of await readHistory(db, subject)) {
        if (mask(freeText(event), words) === freeText(event)) continue;
        lines.add(
          `  - entry ${seq} of ${owner}/${name} (${event.type}), which quotes an argument. A signed entry cannot be changed`,
        );
      }
    }
  }
  return [...lines];
}

/** What a person or GitHub wrote. */
function freeText(event: LedgerEvent): string {
  if (event.type === "denied") return event.why;
  return event.type === "concluded" && event.fate.kind === "rejected" ? event.fate.message : "";
}

/** Other stored actions with one of the same words. The longer the word, the likelier it is the secret. */
async function relatives(db: Db, words: string[]): Promise<string[]> {
  const found: { line: string; rank: number }[] = [];
  const actions = db
    .selectFrom("documents")
    .selectAll()
    .where(({ or }) => or(EXECUTION_KINDS.map((kind) => contains("body", `"kind":"${kind}"`))))
    .orderBy("digest")
    .limit(ROWS);
  for (let after: string | undefined = ""; after !== undefined && words.length > 0; ) {
    const rows: { digest: string; body: string }[] = await actions.where("digest", ">", after).execute();
    for (const { digest, body } of rows) {
      const action = parseOrNull(StoredDocument, body) as ExecutionAction | null;
      if (!action) continue;
      const own = wordsOf([action]).join(" ");
      const rank = words.findIndex((word) => own.includes(word));
      if (rank >= 0) found.push({ line: `  ${digest}  ${nameOf(action)}`, rank });
    }
    after = rows.at(-1)?.digest;
  }
  if (found.length === 0) return [];
  return [
    "",
    `This had an argument in common with ${count(found.length, "other action")}. Redact each that holds the secret:`,
    ...found
      .sort((a, b) => a.rank - b.rank)
      .slice(0, LISTED)
      .map(({ line }) => line),
  ];
}

import type { ExecutionAction } from "../core/action/action.ts";
import { fingerprintOf, fingerprintOfInputs, fingerprintOfStated } from "../core/action/action.ts";
import { digest } from "../core/digest.ts";
import type { Digest } from "../core/ids.ts";
import type { Command } from "../core/thread/command.ts";
import type { Notice } from "../core/thread/notice.ts";
import { prepared } from "./prepared.ts";
import { addRows } from "./rows.ts";
import type { Db } from "./tables.ts";

/** Stands for every repository, since all of them share one document for each digest. */
export const EVERYWHERE = 0;

/** Keeps the digests and fingerprints by which redacted arguments are known when they come again. */
export async function saveRedaction(db: Db, repository: number, hashes: Digest[]): Promise<void> {
  for (const hash of hashes) await addRows(db, "redactions", [{ repository_id: repository, hash }]);
}

export async function anyRedacted(db: Db, repository: number, hashes: Digest[]): Promise<boolean> {
  const known = db.selectFrom("redactions").select("hash").where("repository_id", "in", [repository, EVERYWHERE]);
  return (await known.where("hash", "in", hashes).executeTakeFirst()) !== undefined;
}

/** Whether this action was redacted, at this commit or another. */
export function isRedacted(db: Db, repository: number, action: ExecutionAction): Promise<boolean> {
  return anyRedacted(db, repository, [digest(action), fingerprintOf(action)]);
}

const count = prepared((db) => db.selectFrom("redactions").select(({ fn }) => fn.countAll().as("total")));

/** Changes with every redaction. Work that reads arguments, and later stores them, takes it before it reads. */
export async function redactionMark(db: Db): Promise<number> {
  return Number((await count(db)).rows[0]?.total);
}

/** Call it in the transaction that stores the arguments. It throws, so that the work is done again. */
export async function requireUnredacted(db: Db, mark: number): Promise<void> {
  if ((await redactionMark(db)) !== mark) throw new Error("Arguments were redacted during this pass");
}

/** The notice as it may be stored: without any arguments that were redacted. Null if nothing is left to say. */
export async function withoutRedacted(db: Db, repository: number, notice: Notice): Promise<Notice | null> {
  const any = async (hashes: Digest[]): Promise<boolean> => hashes.length > 0 && anyRedacted(db, repository, hashes);
  switch (notice.kind) {
    case "commented":
      return (await any(notice.comment.commands.flatMap(hashesOf))) ? { kind: "withheld" } : notice;
    case "gate-asked":
      return (await any([fingerprintOfStated(notice)])) ? { ...notice, inputs: [], withheld: true } : notice;
    case "dispatch-seen":
      return (await any([fingerprintOfInputs(notice.inputs)])) ? null : notice;
    case "approval-asked":
      return (await isRedacted(db, repository, notice.action)) ? null : notice;
    case "unapproved":
      return notice.action && (await isRedacted(db, repository, notice.action)) ? { ...notice, action: null } : notice;
    default:
      return notice;
  }
}

function hashesOf(command: Command): Digest[] {
  if (command.name === "dispatch") return [fingerprintOfInputs(command.request.inputs)];
  return command.name === "propose" ? [digest(command.action), fingerprintOf(command.action)] : [];
}

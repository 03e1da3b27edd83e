import { fingerprintOf, fingerprintOfInputs, fingerprintOfStated } from "../core/action/withheld.ts";
import { digest } from "../core/digest.ts";
import type { Digest } from "../core/ids.ts";
import type { Command } from "../core/thread/command.ts";
import type { Notice } from "../core/thread/notice.ts";
import { anyRedacted, isRedacted } from "./redactions.ts";
import type { Db } from "./tables.ts";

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

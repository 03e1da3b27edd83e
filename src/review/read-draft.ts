import { UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import { readOwnComments, readPostState } from "../github/comments.ts";
import type { RepositoryConnection } from "../github/connection.ts";

const DRAFT = /^<!-- countersign:reply [^\n]*\n+(### Countersign: draft objective\n\nDraft `([0-9a-f]{64})`.*)$/s;

/**
 * The App's own, unedited comment with the draft of an objective whose digest starts so. Anyone who can write can edit
 * it, so the question whether it was edited comes after its text has been read.
 */
export async function readDraft(
  github: RepositoryConnection,
  { number, appId, prefix }: { number: number; appId: number; prefix: string },
): Promise<{ digest: Digest; text: string }> {
  for (const { body, nodeId } of (await readOwnComments(github, number, appId)).reverse()) {
    const [, text = "", digest] = DRAFT.exec(body) ?? [];
    if (digest?.startsWith(prefix) && (await readPostState(github, nodeId))?.edited === false)
      return { digest: digest as Digest, text };
  }
  throw new UserError(`The App shows no unedited draft ${prefix} there. Comment /objective for a new one.`);
}

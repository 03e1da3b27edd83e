import type { Client } from "../client/connect.ts";
import { UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";

const DRAFT = /^<!-- countersign:reply [^\n]*\n+(### Countersign: draft objective\n\nDraft `([0-9a-f]{64})`.*)$/s;

/** The App's own, unedited comment with the draft of an objective whose digest starts so. */
export async function readDraft(
  { octokit, repository, appId }: Client,
  number: number,
  prefix: string,
): Promise<{ digest: Digest; text: string }> {
  const thread = { ...repository, issue_number: number, per_page: 100 };
  const drafts = (await octokit.paginate(octokit.issues.listComments, thread)).flatMap((comment) => {
    const [, text = "", digest] = DRAFT.exec(comment.body ?? "") ?? [];
    const isApps = comment.performed_via_github_app?.id === appId && comment.user?.type === "Bot";
    const intact = isApps && comment.updated_at === comment.created_at;
    return intact && digest?.startsWith(prefix) ? { digest: digest as Digest, text } : [];
  });
  const draft = drafts.at(-1);
  if (draft) return draft;
  throw new UserError(`The App shows no unedited draft ${prefix} there. Comment /objective for a new one.`);
}

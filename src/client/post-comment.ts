import type { Client } from "./connect.ts";
import type { Patience } from "./patience.ts";

export interface Posted {
  id: number;
  created_at: string;
  html_url: string;
}

/** Posts a comment whose text is unique. If the answer is lost, it looks for the comment before it sends it again. */
export function postComment(client: Client, patience: Patience, thread: number, body: string): Promise<Posted> {
  const { octokit, repository } = client;
  const issue = { ...repository, issue_number: thread };
  let sent = false;
  return patience.persist(async () => {
    const earlier = sent ? await octokit.paginate(octokit.issues.listComments, { ...issue, per_page: 100 }) : [];
    sent = true;
    return (
      earlier.find((comment) => comment.body === body) ?? (await octokit.issues.createComment({ ...issue, body })).data
    );
  });
}

import { replyMarker } from "../markdown/markers.ts";
import type { Client } from "./connect.ts";
import type { Posted } from "./post-comment.ts";

/** The App replies to a comment only to refuse it. */
export async function readReply(client: Client, thread: number, to: Posted): Promise<string | undefined> {
  const { octokit, repository, appId } = client;
  const marker = replyMarker(`comment/${to.id}`);
  // A minute early, because `since` may leave out the second that it names.
  const since = new Date(Date.parse(to.created_at) - 60_000).toISOString();
  const query = { ...repository, issue_number: thread, since, per_page: 100 };
  const reply = (await octokit.paginate(octokit.issues.listComments, query)).find(
    ({ body, performed_via_github_app: app }) => app?.id === appId && body?.startsWith(marker),
  );
  return reply?.body?.slice(marker.length).trim();
}

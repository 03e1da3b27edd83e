import type { ClientAction } from "../core/action/client-action.ts";
import { GitHubError, UserError } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import type { Client } from "./connect.ts";
import { Refusal } from "./errors.ts";

/** Where the App puts an action's check. Throws if the action may not be posted in this repository. */
export async function findCommit(client: Client, action: ClientAction, publish: boolean): Promise<Oid> {
  const { octokit, repository } = client;
  if (action.kind === "command" && publish) return requirePushed(client, action.commit);
  const { data } = await octokit.repos.get(repository);
  if (!publish && data.private !== true) {
    throw new Refusal(
      `${data.full_name} is public, so anyone could read this call. Nothing was sent. ` +
        "To allow that, a person has to give --publish, or `publish: true` to the library.",
    );
  }
  if (action.kind === "command") return requirePushed(client, action.commit);
  return Oid.parse((await octokit.git.getRef({ ...repository, ref: `heads/${data.default_branch}` })).data.object.sha);
}

async function requirePushed({ octokit, repository }: Client, commit: Oid): Promise<Oid> {
  await octokit.git.getCommit({ ...repository, commit_sha: commit }).catch((error: Error) => {
    if (!(error.cause instanceof GitHubError && [404, 422].includes(error.cause.status))) throw error;
    const name = `${repository.owner}/${repository.repo}`;
    throw new UserError(`This token finds no commit ${commit} in ${name}. Push it, so that an approver can read it.`);
  });
  return commit;
}

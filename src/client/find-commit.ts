import type { ClientAction } from "../core/action/client-action.ts";
import { GitHubError, UserError } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import { type Client, connect, type Target } from "./connect.ts";
import { Refusal } from "./errors.ts";
import { ANSWER_MILLISECONDS, Patience } from "./patience.ts";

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

async function requirePushed(client: Client, commit: Oid): Promise<Oid> {
  if (await isPushed(client, commit)) return commit;
  const name = `${client.repository.owner}/${client.repository.repo}`;
  throw new UserError(`This token finds no commit ${commit} in ${name}. Push it, so that an approver can read it.`);
}

/** Sits out an outage for as long as a proposal would. */
export function hasCommit(target: Target, commit: string, timeout: number, signal?: AbortSignal): Promise<boolean> {
  const client = connect(target, signal);
  return new Patience(client, timeout || ANSWER_MILLISECONDS, () => {}, signal).persist(() =>
    isPushed(client, Oid.parse(commit)),
  );
}

async function isPushed({ octokit, repository }: Client, commit: Oid): Promise<boolean> {
  try {
    await octokit.git.getCommit({ ...repository, commit_sha: commit });
    return true;
  } catch (error) {
    // 409 is an empty repository's answer.
    const { cause } = error as Error;
    if (cause instanceof GitHubError && [404, 409, 422].includes(cause.status)) return false;
    throw error;
  }
}

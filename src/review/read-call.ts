import type { Client } from "../client/connect.ts";
import type { ExecutionAction } from "../core/action/action.ts";
import { digest } from "../core/digest.ts";
import { parseCommands } from "../markdown/parse-commands.ts";
import { readArguments } from "../markdown/render-arguments.ts";
import type { Waiting } from "./waiting.ts";

/**
 * The dispatch, command or tool call that has this digest, or null if GitHub no longer holds it. A check shows the
 * proposer's own texts only as they look, so their bytes come from the comment that proposed them.
 */
export async function readCall(
  { octokit, repository }: Client,
  { summary, number, digest: sought }: Waiting,
): Promise<ExecutionAction | null> {
  const shown = readArguments(summary);
  if (shown && digest(shown) === sought) return shown;
  const thread = { ...repository, issue_number: number, per_page: 100 };
  for await (const { data } of octokit.paginate.iterator(octokit.issues.listComments, thread)) {
    for (const command of data.flatMap(({ body }) => parseCommands(body ?? "")))
      if (command.name === "propose" && digest(command.action) === sought) return command.action;
  }
  return null;
}

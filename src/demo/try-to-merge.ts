import type { PullRequest } from "../sandbox/script/pull-request.ts";
import { RestError } from "../sandbox/script/rest-client.ts";
import type { User } from "../sandbox/script/user.ts";

export async function tryToMerge(user: User, pull: PullRequest): Promise<string> {
  try {
    await user.merge(pull);
    return "Merged.";
  } catch (error) {
    if (error instanceof RestError && error.status === 405) return `The merge is refused: ${error.reason}`;
    throw error;
  }
}

import type { Pushes, Trail } from "../../core/provenance/trail.ts";
import { followTrail } from "../../core/provenance/trail.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { readActivity } from "../../github/read-activity.ts";
import type { LivePullRequest } from "../../github/read-pull-request.ts";
import type { Gate } from "../gate.ts";
import { fetching, lookup } from "../lookups.ts";

export function followPushes(
  { github }: Gate,
  live: LivePullRequest,
  earlier: Trail | null,
  notices: ThreadNotice[],
): Promise<Pushes> {
  const delivered = notices.flatMap((notice) => (notice.kind === "pushed" ? [notice.push] : []));
  const openedAt = notices.find((notice) => notice.kind === "opened")?.head ?? null;
  const activity = lookup(() => readActivity(github, live));
  return fetching(() => followTrail({ ...live, delivered, openedAt }, earlier, activity));
}

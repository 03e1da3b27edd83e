import { z } from "zod";
import { action, type Broadcast, installation } from "./addressed.ts";

const identified = z.object({ id: z.int() });

/** A team's settings that give nobody anything. A new name or parent does. */
const COSMETIC = ["description", "privacy", "notification_setting"];

type Scope = { installation: { id: number }; repository?: { id: number } };

/** Without a repository it is for all of them, and without an account for everyone. */
export function rightsChanged({ installation, repository }: Scope, account?: { id: number } | null): Broadcast[] {
  const notice = { kind: "rights-changed", account: account?.id ?? null } as const;
  return [{ installation: installation.id, only: repository?.id ?? null, notice }];
}

/** The events that can change who may approve. */
export const RIGHTS_READERS = {
  member: z
    .object({ installation, repository: identified, member: identified.nullable() })
    .transform((event) => rightsChanged(event, event.member)),

  membership: z
    .object({ installation, member: identified.nullable() })
    .transform((event) => rightsChanged(event, event.member)),

  team: z
    .object({
      installation,
      action,
      team: identified,
      repository: identified.optional(),
      changes: z.looseObject({}).optional(),
    })
    .transform(({ installation, action, repository, changes = {} }) => {
      const changed = Object.keys(changes);
      if (changed.length > 0 && changed.every((key) => COSMETIC.includes(key))) return [];
      const local = action.endsWith("_repository") || changed.join() === "repository";
      return rightsChanged({ installation, repository: local ? repository : undefined });
    }),

  team_add: z
    .object({ installation, team: identified, repository: identified })
    .transform((event) => rightsChanged(event)),

  organization: z
    .object({ installation, action, membership: z.object({ user: identified.nullable() }).optional() })
    .transform((event) => {
      // A policy names a team by its organization's login.
      if (event.action === "renamed") return rightsChanged(event);
      return ["member_added", "member_removed"].includes(event.action)
        ? rightsChanged(event, event.membership?.user)
        : [];
    }),
};

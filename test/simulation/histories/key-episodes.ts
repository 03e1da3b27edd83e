import { ADMIN } from "../model/said.ts";
import { ADMIN_KEY } from "../project.ts";
import type { Dice } from "./dice.ts";
import { FORGERIES, type History, type Step } from "./history.ts";

/** The agent works under the admin's account, and has all of it but the key. Nobody else says anything. */
export function withStolenToken(d: Dice, { setup }: History): History {
  d.features = ["keys", "haste", "lag"];
  const settled = { until: "settled", hasty: false, lag: null } as const;
  const forge = (): Step[] =>
    Array.from({ length: d.pick(1, 2, 3) }, (_, index) =>
      d.step({ kind: "forge", how: d.pick(...FORGERIES) }, index === 0 ? {} : { hasty: false }),
    );
  const rest = (): Step => d.awaited({ kind: "wait", minutes: 1 }, settled);
  const word = { pull: 0, by: ADMIN };
  const sign = (): Step[] => [rest(), d.awaited({ kind: "approve", ...word, line: "latest" }, settled)];
  const episodes: (() => Step[])[] = [
    () => [rest(), d.awaited({ kind: "forge", how: "taken back" }, settled)],
    () => [
      ...sign(),
      d.awaited({ kind: "delete-comment", comment: 0 }, settled),
      d.step({ kind: "forge", how: "replay" }),
    ],
    () => [
      ...sign(),
      d.step({ kind: "deny", ...word }, { hasty: false }),
      d.step({ kind: "forge", how: "revoke" }),
      ...forge(),
    ],
    () => [...sign(), d.step({ kind: "edit", ...word, edit: d.edit() }), ...forge()],
    () => [
      rest(),
      d.awaited({ kind: "forge-keys" }, settled),
      ...forge(),
      d.awaited({ kind: "close-or-reopen", pull: 0 }, settled),
    ],
  ];
  const open = d.awaited({ kind: "open", by: ADMIN, base: "main", edit: { ...d.edit(), text: "3" } }, settled);
  // An episode that closes its own pull request comes last, so that the others find theirs.
  const chosen = episodes.filter(() => d.chance(5));
  const terms = { reviewsCount: true, codeOwners: false, needsTests: false, needsObjective: false, carriesOver: false };
  return {
    setup: { ...setup, features: ["keys"], policy: "plain", terms: { ...terms, adminKey: ADMIN_KEY.line } },
    steps: [open, ...forge(), ...chosen.flatMap((episode) => episode())],
  };
}

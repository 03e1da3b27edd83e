/**
 * The hook and the MCP proxy read the policy with an agent's token, to which a private `.github` looks like none. So
 * where there is a floor, the App says that in a check on the default branch, which nobody else can write or remove.
 */
import { isShared } from "../../changes/find-policy.ts";
import type { PolicyInForce, PolicySource } from "../../core/policy/in-force.ts";
import { floorOf } from "../../core/policy/layers.ts";
import { FLOOR_CHECK, type Standing } from "../../core/verdict/standing.ts";
import { renderFloor } from "../../markdown/render-check.ts";
import type { Commit, Ports } from "../ports.ts";
import { NO_THREAD, stand } from "./place.ts";

/** Says so at each new tip while there is a floor, and once more when it has been lifted. */
export async function announceFloor(
  { github, repository, state }: Ports,
  { policy, invalid }: PolicyInForce,
  source: PolicySource | null,
): Promise<Commit> {
  if (!source || isShared(github.repository)) return [];
  const proposal = `${repository}/floor`;
  const floored = floorOf(policy) !== undefined || invalid?.required === true;
  const earlier = await state.liveStandings(proposal);
  if (!floored && !earlier.some(({ standing }) => standing.floored)) return [];
  const standing: Standing = { verdict: { kind: "noted" }, floored, lines: [], text: renderFloor(floored) };
  const next = { commit: source.defaultBranch.tip, name: `${FLOOR_CHECK}#${proposal}`, standing };
  return stand({ proposal, repository, number: NO_THREAD }, earlier, next, (left) => left.standing);
}

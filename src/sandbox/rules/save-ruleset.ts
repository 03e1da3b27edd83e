import type { RulesetRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import type { Ruleset } from "./ruleset.ts";

export function saveRuleset(
  world: World,
  repo: Repository,
  fields: Ruleset & Pick<RulesetRecord, "classicFor">,
  existing?: RulesetRecord,
): RulesetRecord {
  const { rulesets } = world.store;
  const now = world.timestamp();
  if (!existing) return rulesets.add({ ...fields, repository: repo.record.id, createdAt: now, updatedAt: now });
  rulesets.update(existing, { ...fields, updatedAt: now });
  return existing;
}

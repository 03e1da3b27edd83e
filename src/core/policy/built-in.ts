import { digest } from "../digest.ts";
import type { Digest } from "../ids.ts";
import { CRITICAL, MANIFEST, MIGRATION, PROSE, SOURCE_SETTING } from "./built-in-risk.ts";
import { DEPENDABOT, RENOVATE } from "./known-agents.ts";

/**
 * The lists that a verdict depends on and no policy states. Each decision names the ones that it was made under, so
 * they can change in any release without breaking a replay.
 */
export interface BuiltIn {
  /** The sources of regular expressions, which take the flag `s`. */
  patterns: Record<"critical" | "manifest" | "sourceSetting" | "migration" | "prose", string>;
  /** The accounts that have a criterion for manifests and lock files. */
  updaters: number[];
}

export const BUILT_IN: BuiltIn = {
  patterns: {
    critical: CRITICAL.source,
    manifest: MANIFEST.source,
    sourceSetting: SOURCE_SETTING.source,
    migration: MIGRATION.source,
    prose: PROSE.source,
  },
  updaters: [DEPENDABOT, RENOVATE],
};

export const BUILT_IN_DIGEST: Digest = digest(BUILT_IN);

export type Patterns = Record<keyof BuiltIn["patterns"], RegExp>;

const compiled = new WeakMap<BuiltIn, Patterns>();

export function patternsOf(builtIn: BuiltIn): Patterns {
  if (!compiled.has(builtIn)) {
    const patterns = Object.entries(builtIn.patterns).map(([name, source]) => [name, new RegExp(source, "s")]);
    compiled.set(builtIn, Object.fromEntries(patterns));
  }
  return compiled.get(builtIn) as Patterns;
}

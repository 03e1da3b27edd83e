import { lintSource } from "@secretlint/core";
import { secretLintProfiler } from "@secretlint/profiler";
import { rules as preset } from "@secretlint/secretlint-rule-preset-recommend";

// It keeps every mark for good, and searches them all at each new one.
secretLintProfiler.mark = () => {};

// The preset's filter obeys `secretlint-disable` in the text.
const rules = preset
  .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
  .map((rule) => ({ id: rule.meta.id, rule }));

/** The kind of secret that secretlint's recommended rules find first in the text, such as `aws`, and where it starts. */
export async function scanText(content: string): Promise<{ kind: string; offset: number } | null> {
  const source = { content, filePath: "value.txt", ext: ".txt", contentType: "text" } as const;
  const options = { config: { rules }, maskSecrets: true, noPhysicFilePath: true };
  const [found] = (await lintSource({ source, options })).messages;
  return found ? { kind: found.ruleId.replace("@secretlint/secretlint-rule-", ""), offset: found.range[0] } : null;
}

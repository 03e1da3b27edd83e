import type { Problem } from "../core/policy/parse-yaml.ts";
import { printable } from "../core/printable.ts";

export function formatProblems(file: string, problems: Problem[]): string {
  return problems.map(({ line, column, message }) => printable(`${file}:${line}:${column}: ${message}`)).join("\n");
}

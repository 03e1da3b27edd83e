import { z } from "zod";
import { printable } from "../printable.ts";

/** What is wrong at one place in a file. */
export const Problem = z.object({ line: z.number(), column: z.number(), message: z.string() });
export type Problem = z.infer<typeof Problem>;

export function formatProblems(file: string, problems: Problem[]): string {
  return problems.map(({ line, column, message }) => printable(`${file}:${line}:${column}: ${message}`)).join("\n");
}

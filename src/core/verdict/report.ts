import { z } from "zod";

const OPENING = "<!-- countersign ";
const CLOSING = " -->";

/** What a check run tells programs. It is the last line of the summary, where no text from a user can follow it. */
export const Report = z.object({
  /** The pull request or issue where people answer. */
  thread: z.int(),
  reasons: z.array(z.string()),
  /** The lines with which a person would approve it now. */
  lines: z.array(z.string()),
  /** For a dispatch, command or tool call. */
  execution: z
    .object({
      stage: z.enum(["pending", "claimed", "consumed", "ended"]),
      /** The nonces of the `propose` comments that this session answers. */
      requests: z.array(z.string()),
      /** The nonce of the last `claim` comment that won. While the stage is `pending`, that was in an earlier session. */
      claim: z.string().nullable(),
    })
    .optional(),
});
export type Report = z.infer<typeof Report>;

export function printReport(report: Report): string {
  return OPENING + JSON.stringify(report).replaceAll("<", "\\u003c").replaceAll(">", "\\u003e") + CLOSING;
}

/** Null if the summary does not end in one. */
export function readReport(summary: string): Report | null {
  const line = summary.trimEnd().split("\n").at(-1) ?? "";
  if (!line.startsWith(OPENING) || !line.endsWith(CLOSING)) return null;
  return Report.parse(JSON.parse(line.slice(OPENING.length, -CLOSING.length)));
}

import { z } from "zod";
import { type Account, Digest } from "../ids.ts";
import type { Policy } from "../policy/policy.ts";
import { Subject } from "../signature/statement.ts";
import { RISK_CLASSES } from "./risk-class.ts";

const OPENING = "<!-- countersign ";
const CLOSING = " -->";

/** Whom a proposal waits for, by account id. Times are in milliseconds. */
const Asks = z.object({
  agent: z.string().nullable(),
  class: z.enum(RISK_CLASSES),
  /** That of the workflow, program or tool. */
  name: z.string().optional(),
  /** When it got this digest and revision. */
  since: z.number().optional(),
  /** How long an approval is good for. */
  lasts: z.number(),
  /** When an approval that it has, or its agent's capability, runs out. */
  expires: z.number().optional(),
  /** Whose yes it lacks. */
  pool: z.object({
    permission: z.enum(["write", "maintain", "admin"]).nullable(),
    users: z.array(z.number()),
    teams: z.array(z.string()),
  }),
  /** Those who have approved it, or are ruled out. */
  not: z.array(z.number()),
  /** The digest that each person last approved. */
  earlier: z.array(z.object({ by: z.number(), digest: Digest })),
});
export type Asks = z.infer<typeof Asks>;

/** What a check run tells programs. It is the last line of the summary, where no text from a user can follow it. */
export const Report = z.object({
  /** The pull request or issue where people answer. */
  thread: z.int(),
  reasons: z.array(z.string()),
  /** The lines with which a person would approve it now. */
  lines: z.array(z.string()),
  /** The newest denials, if there are any, each with its giver's login and their reason. */
  denials: z.array(z.object({ by: z.string(), why: z.string() })).optional(),
  /** Where the policy has keys: what a signature has to name, and the ids of the accounts that have to sign. */
  signing: Subject.extend({ signers: z.array(z.number()) }).optional(),
  /** Only while a person's yes is wanted. */
  asks: Asks.optional(),
  /** Tells apart the calls whose runs share a commit and a name. */
  proposal: z.string().optional(),
  /** In the floor's own check: whether the organization's required policy holds in this repository. */
  floored: z.boolean().optional(),
  /** For a dispatch, command or tool call. */
  execution: z
    .object({
      stage: z.enum(["pending", "claimed", "consumed", "ended"]),
      /** The nonces of the `propose` comments that this session answers. */
      requests: z.array(z.string()),
      /** The nonce of the last `claim` comment that won. While the stage is `pending`, that was in an earlier session. */
      claim: z.string().nullable(),
      /** Once more than one has won, the nonces of the latest. */
      claims: z.array(z.string()).optional(),
    })
    .optional(),
});
export type Report = z.infer<typeof Report>;

/** So many of the longest reasons fit in a check's summary, however they are escaped. */
const MAX_DENIALS = 3;

export function reportDenials(denials: readonly { by: Account; why: string }[]): Pick<Report, "denials"> {
  const newest = denials.slice(-MAX_DENIALS).map(({ by, why }) => ({ by: by.login, why }));
  return newest.length > 0 ? { denials: newest } : {};
}

export function reportSigning(
  { repository, number: thread }: { repository: number; number: number },
  { digest, session, revision }: Omit<Subject, "repository" | "thread">,
  { approvers: { keys } }: Policy,
): Pick<Report, "signing"> {
  const signers = keys?.map(({ user }) => Number(user));
  return signers ? { signing: { repository, thread, digest, session, revision, signers } } : {};
}

export function printReport(report: Report): string {
  // No text may end the comment or mention anyone.
  const escaped = (found: string): string => `\\u00${found.charCodeAt(0).toString(16)}`;
  return OPENING + JSON.stringify(report).replace(/[<>]|(?<!\w)@/g, escaped) + CLOSING;
}

/** Null if the summary does not end in one. */
export function readReport(summary: string): Report | null {
  const line = summary.trimEnd().split("\n").at(-1) ?? "";
  if (!line.startsWith(OPENING) || !line.endsWith(CLOSING)) return null;
  return Report.parse(JSON.parse(line.slice(OPENING.length, -CLOSING.length)));
}

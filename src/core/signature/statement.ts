/** What a person signs, and how a comment carries it. docs/ledger.md describes the format. */
import { z } from "zod";
import { Digest, SessionId } from "../ids.ts";
import { type SshFault, unarmor, verifySsh } from "./ssh.ts";

/** For `ssh-keygen -n`. No signature of a commit or a file can stand in for one of these. */
export const NAMESPACE = "countersign-approval";

/** A comment has to be written within so many minutes of its statement's time. */
export const SIGNATURE_MINUTES = 10;

const OPENING = "<!-- countersign:signed ";
const MAX_SIGNATURE = 8192;
const MAX_LINES = 20;
const SIGNABLE = /^\/(?:approve|allow|waive|accept|revoke)(?: [^\n\r\u2028\u2029]*\S)?$/;

/** What a signature is for. An objective's draft has no session, and the revision 0. */
export const Subject = z.object({
  repository: z.int(),
  thread: z.int(),
  digest: Digest.nullable(),
  session: SessionId.regex(/^[\w/.-]{2,200}$/).nullable(),
  revision: z.int(),
});
export type Subject = z.infer<typeof Subject>;

export const Statement = Subject.extend({
  nonce: z.string().regex(/^[0-9a-f]{32}$/),
  /** In whole seconds since 1970, by GitHub's clock. */
  time: z.int(),
  /** Every line of the comment. */
  commands: z
    .array(z.string().refine((line) => SIGNABLE.test(line) && line.isWellFormed()))
    .min(1)
    .max(MAX_LINES),
});
export type Statement = z.infer<typeof Statement>;

/** The signature is OpenSSH's, in base64 and without its armor. */
export const Signed = z.object({ statement: Statement, signature: z.string().max(MAX_SIGNATURE) });
export type Signed = z.infer<typeof Signed>;

/** What the App remembers: that a nonce was used, and its last restore from a backup, which lacks the nonces used since. */
export type SignatureMark = `nonce/${string}` | "last-restore";

const FIELDS = ["repository", "thread", "digest", "session", "revision", "nonce", "time"] as const;

/** The text whose UTF-8 bytes are signed. */
export function statementText(statement: Statement): string {
  const fields = FIELDS.map((name) => `${name} ${statement[name] ?? "-"}`);
  return `${["countersign 1", ...fields, "", ...statement.commands].join("\n")}\n`;
}

/** The comment to post. `signature` is what `ssh-keygen -Y sign` wrote for the statement's text. */
export function writeSigned(statement: Statement, signature: string): string {
  const words = [1, ...FIELDS.map((name) => statement[name] ?? "-"), unarmor(signature)];
  return `${statement.commands.join("\n")}\n\n${OPENING}${words.join(" ")} -->`;
}

/** Null if the comment's last line is no signature. Line ends, blank lines and spaces around a line make no difference. */
export function readSigned(body: string): Signed | "unreadable" | null {
  if (!body.includes(OPENING)) return null;
  const commands = body.split(/[\r\n]/).flatMap((line) => line.trim() || []);
  const last = commands.pop() as string;
  if (!last.startsWith(OPENING)) return null;
  if (commands.length > MAX_LINES) return "unreadable";
  const [version, ...words] = last.slice(OPENING.length).split(" ", FIELDS.length + 4);
  const [signature, ...end] = words.slice(FIELDS.length);
  const fields = FIELDS.map((name, index) => {
    const word = words[index] ?? "";
    return [name, word === "-" ? null : /^\d{1,15}$/.test(word) ? Number(word) : word];
  });
  const signed = Signed.safeParse({ statement: { ...Object.fromEntries(fields), commands }, signature }).data;
  return signed && version === "1" && end.join(" ") === "-->" ? signed : "unreadable";
}

/** Which of `keys` signed it. This says nothing of what it is for, or of when. */
export function verifySigned(
  { statement, signature }: Signed,
  keys: readonly string[],
): { key: string } | { fault: SshFault } {
  return verifySsh(statementText(statement), signature, NAMESPACE, keys);
}

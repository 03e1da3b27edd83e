/** An auditor's own list of who signs with which key, in the ALLOWED SIGNERS format of ssh-keygen(1). */
import { UserError } from "../core/errors.ts";
import { printable } from "../core/printable.ts";
import { fingerprint, parsePublicKey } from "../core/signature/ssh.ts";
import { NAMESPACE } from "../core/signature/statement.ts";
import { insist } from "./flaw.ts";

/** One line of the list. Times are in milliseconds. */
export interface AllowedSigner {
  /** Account ids, and logins in lower case. */
  names: string[];
  /** Null if the line keeps it to other namespaces. Those whom it names have to sign all the same. */
  key: string | null;
  after: number;
  before: number;
}

const WORD = /(?:"[^"]*"|[^\s"])+/g;
const OPTION = /(?:"[^"]*"|[^,"])+/g;
const KEY_TYPE = /^(?:ssh|ecdsa|sk)-[\w@.-]+$/;
const NAME = /^@?([\w-]+)$|^(?:(\d+)\+)?([\w-]+)@users\.noreply\.[\w.-]+$/;
const TIME = /^(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?(Z|UTC)?$/i;

class BadLine extends Error {}

/** A line that cannot be used is an error: to pass over it would let its signer's grants go unchecked. */
export function parseAllowedSigners(text: string, source: string): AllowedSigner[] {
  if (text.includes("PRIVATE KEY-")) throw new UserError(`${source} holds a private key. List public keys in it.`);
  if (text.includes("\0")) throw new UserError(`${source} is not UTF-8 text. Save it as UTF-8.`);
  const signers = text.split(/\r\n?|\n/).flatMap((line, index) => {
    try {
      return /^\s*(#|$)/.test(line) ? [] : readLine(line);
    } catch (error) {
      if (error instanceof BadLine) throw new UserError(printable(`${source}:${index + 1}: ${error.message}.`));
      throw error;
    }
  });
  if (signers.some(({ key }) => key)) return signers;
  throw new UserError(`${source} lists no key for the namespace ${NAMESPACE}. A line is LOGIN ssh-ed25519 AAAA…`);
}

/** Insists that an account with these lines may sign with this key at this time. One that has no line may use any. */
export function insistOnListed(
  lines: AllowedSigner[],
  { login }: { login: string },
  key: string,
  seconds: number,
): void {
  const time = seconds * 1000;
  insist(
    lines.length === 0 || lines.some((one) => one.key === key && one.after <= time && time <= one.before),
    `the signature of ${login} is by the key ${fingerprint(key)}, which the list of signers does not give them for that time`,
  );
}

function readLine(line: string): AllowedSigner {
  const words: string[] = line.match(WORD) ?? [];
  const start = words.findIndex((word, index) => KEY_TYPE.test(word) && words[index + 1]?.startsWith("AAAA"));
  if (start < 1) throw new BadLine("expected a GitHub login and then its public key, as in LOGIN ssh-ed25519 AAAA…");
  const [principals = "", ...options] = words.slice(0, start).join(" ").replace(/, /g, ",").match(WORD) ?? [];
  const signer = { after: -Infinity, before: Infinity };
  let ours = true;
  for (const option of options.join(",").match(OPTION) ?? []) {
    const [name = "", value = ""] = option.replaceAll('"', "").split("=");
    if (/^namespaces$/i.test(name)) ours = matches(value, NAMESPACE);
    else if (/^valid-after$/i.test(name)) signer.after = readTime(value);
    else if (/^valid-before$/i.test(name)) signer.before = readTime(value);
    else if (/^cert-authority$/i.test(name)) throw new BadLine("certificates sign no approvals; list the keys instead");
    else throw new BadLine(`${name} is no option; put commas between a line's names`);
  }
  const names = namesIn(principals.replaceAll('"', "").toLowerCase());
  if (!ours) return { ...signer, names, key: null };
  if (names.length === 0)
    throw new BadLine(`${principals} names no GitHub account; put its login or id first, as in LOGIN,${principals}`);
  const parsed = parsePublicKey(words.slice(start).join(" "));
  if ("problem" in parsed) throw new BadLine(`this key cannot be used: ${parsed.problem}`);
  return { ...signer, names, key: parsed.key };
}

/** The ledger knows no e-mail addresses, but GitHub's own say whose they are. */
function namesIn(principals: string): string[] {
  return principals
    .split(",")
    .filter((one) => matches(principals, one.trim()))
    .flatMap((one) => NAME.exec(one.trim())?.slice(1).filter(Boolean) ?? []);
}

/** A list of patterns, as in ssh_config(5). */
function matches(patterns: string, text: string): boolean {
  const fitting = patterns
    .split(",")
    .map((one) => one.trim())
    .filter((one) => {
      const escaped = one.replace(/^!/, "").replace(/[^\w*?]/g, "\\$&");
      return new RegExp(`^${escaped.replace(/\*+/g, ".*").replaceAll("?", ".")}$`).test(text);
    });
  return fitting.length > 0 && !fitting.some((one) => one.startsWith("!"));
}

function readTime(text: string): number {
  const [, year, month, day, hour = "00", minute = "00", second = "00", utc] = TIME.exec(text) ?? [];
  const time = Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}${utc ? "Z" : ""}`);
  if (!year || Number.isNaN(time)) throw new BadLine(`${text} is no time; write YYYYMMDD or YYYYMMDDHHMMZ`);
  return time;
}

import { createPublicKey, type KeyObject } from "node:crypto";
import { UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import type { ChainHead, LedgerEntry } from "../core/ledger/ledger-entry.ts";
import { printable } from "../core/printable.ts";
import { hasRun } from "../core/thread/state.ts";
import type { Clone } from "../git/clone.ts";
import { count } from "../markdown/markdown.ts";
import type { AllowedSigner } from "./allowed-signers.ts";
import { Auditor } from "./auditor.ts";
import { ChainReader, type Header, readLines } from "./chain-reader.ts";
import { checkCarryOver, checkLanded } from "./check-merges.ts";
import { describeEvent, nameSubject } from "./describe-event.ts";
import type { Documents } from "./documents.ts";
import { Flaw, insist } from "./flaw.ts";

const PATHS_NAMED = 5;

export interface VerifyOptions {
  key: KeyObject;
  clone?: Clone;
  /** Hashes that were noted outside the ledger. Each has to be an entry's. */
  heads?: Digest[];
  /** Whoever is on this list has to have signed each of their grants, with a key on it. */
  signers?: AllowedSigner[];
  /** Told of each thing that an auditor should know and that is no flaw in the export. */
  note?(text: string): void;
}

const NONE = {
  decisions: 0,
  merges: 0,
  claims: 0,
  /** The claims that came to a run, or were handed to their caller. */
  runs: 0,
  carried: 0,
  bypasses: 0,
  withdrawn: 0,
  noted: 0,
  withheld: 0,
  outlined: 0,
  exact: 0,
  merged: 0,
  lacking: 0,
  signed: 0,
  unsigned: 0,
  /** Authorized merges and claims that no signed approval is behind. */
  unvouched: 0,
};

export interface Verified {
  header: Header;
  head: ChainHead;
  counts: typeof NONE;
  /** Who gave the grants that count as unsigned, where there was a list of signers. */
  unlisted: string[] | null;
}

interface Verification extends VerifyOptions {
  documents: Documents;
  auditor: Auditor;
  counts: Verified["counts"];
}

/** `read` gives the key as PEM, and `source` says in an error where that came from. */
export function readPublicKey(source: string, read: () => string): KeyObject {
  try {
    const key = createPublicKey(read().trim());
    if (key.asymmetricKeyType !== "ed25519") throw new Error("it holds another kind of key");
    return key;
  } catch (cause) {
    const problem = `${source} gives no Ed25519 public key: ${(cause as Error).message}`;
    throw new UserError(`${problem}. \`countersign ledger key\` prints the App's.`, { cause });
  }
}

/** Reads an export once, from first line to last. Throws a `UserError` that names the first bad entry. */
export async function verifyLedger(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  options: VerifyOptions,
): Promise<Verified> {
  const auditor = new Auditor(options.signers);
  const { documents } = auditor;
  const chain = new ChainReader(options.key, documents);
  const counts = { ...NONE };
  const verification = { ...options, documents, auditor, counts };
  const unseen = new Set(options.heads);
  let [line, seq] = [1, 1];
  try {
    for await (const bytes of readLines(chunks)) {
      const entry = chain.read(bytes);
      if (entry) await examine(entry, verification);
      unseen.delete(chain.head.hash);
      [line, seq] = [line + 1, chain.head.seq + 1];
    }
    insist(chain.header, "the file is empty");
    insist(chain.ended, "the file ends with no trailer, so it was cut short");
    auditor.finish();
    counts.withheld = documents.withheld.size;
    Object.assign(counts, auditor.signatures.counts);
  } catch (error) {
    // An entry of the wrong shape fails wherever it is first used.
    if (!(error instanceof Flaw || error instanceof TypeError || error instanceof SyntaxError)) throw error;
    const why = error instanceof Flaw ? error.message : `it is malformed (${error.message})`;
    const where = line === 1 || chain.ended ? `line ${line}` : `entry ${seq} (line ${line})`;
    throw new UserError(printable(`Refused at ${where}: ${why}.`), { cause: error });
  } finally {
    auditor.close();
  }
  for (const head of unseen) {
    throw new UserError(
      `Refused after entry ${chain.head.seq}: no entry has the head ${head}. Unless that head is newer than this ` +
        `export (${chain.header.exported}) or from another repository, the ledger was cut or rewritten.`,
    );
  }
  const unlisted = options.signers ? [...auditor.signatures.unsignedBy] : null;
  return { header: chain.header, head: chain.head, counts, unlisted };
}

async function examine(entry: LedgerEntry, { auditor, documents, clone, note, counts }: Verification): Promise<void> {
  const { event } = entry;
  const { contract } = auditor.audit(entry);
  const tell = (text: string): void => note?.(printable(`Entry ${entry.seq}, ${nameSubject(entry.proposal)}: ${text}`));
  if (event.type === "decided")
    counts[documents.withheld.has(event.facts.digest as Digest) ? "outlined" : "decisions"]++;
  if (event.type === "redacted" || event.type === "bypassed") tell(describeEvent(event));
  if (event.type === "noted") counts.noted++;
  if (event.type === "claimed") counts.claims++;
  if (event.type === "repeatable" || (event.type === "concluded" && hasRun(event.fate))) counts.runs++;
  const used = event.type === "claimed" || (event.type === "merged" && event.authorized);
  if (used && !auditor.signatures.isVouchedFor(entry.proposal)) counts.unvouched++;
  if (event.type === "bypassed") counts.bypasses++;
  if (event.type === "bypassed" && event.how === "withdrawn") counts.withdrawn++;
  if (event.type === "carried-over") {
    counts.carried++;
    const lacking = await checkCarryOver(event, documents.get(contract as Digest), documents, clone ?? null);
    if (lacking.length > 0) tell(`the clone lacks the objects to tell whether ${some(lacking)} merged cleanly.`);
  }
  if (event.type === "merged" && event.authorized && event.binding) {
    counts.merges++;
    if (!clone) return;
    const { kind, paths } = await checkLanded(clone, event, documents.get(event.binding.digest));
    counts[kind]++;
    const moved = `the base had moved in ${some(paths)}, and`;
    if (kind === "merged") tell(`${moved} git's own merge of the approved change gives what landed.`);
    if (kind === "lacking")
      tell(`${paths.length > 0 ? `${moved} ` : ""}the clone lacks the objects to tell what ${event.commit} landed.`);
  }
}

function some(paths: string[]): string {
  const rest = paths.length - PATHS_NAMED;
  const named = paths.slice(0, PATHS_NAMED).map((path) => JSON.stringify(path));
  return named.join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** What a verification that passed has shown, and what it has not. */
export function describeVerified(verified: Verified, withClone: boolean): string[] {
  const { header, head, counts } = verified;
  const { decisions, merges, claims, carried, bypasses, noted, withheld, outlined, exact, merged, lacking } = counts;
  const entries = `${head.seq.toLocaleString("en-US")} ${head.seq === 1 ? "entry" : "entries"}`;
  const findings = [
    exact > 0 && `${exact} landed exactly as approved`,
    merged > 0 && `${merged} landed as git's merge of the approved change`,
    lacking > 0 && `${lacking} could not be checked in this clone`,
  ];
  const landed = withClone ? findings.filter(Boolean).join(", ") : "add --git DIR to check what landed";
  return [
    `Verified ${entries} of ${printable(header.repository.name)}, exported at ${header.exported}.`,
    `  Repository id ${header.repository.id}: the entries are signed for this id, and the name is only a label`,
    `  ${count(decisions, "decision")} replayed`,
    withheld > 0 &&
      `  ${count(withheld, "action")} withheld, listed above: no arguments were held against a digest, and ` +
        `${count(outlined, "more decision")} could be replayed only from the kind and name that the redaction records`,
    merges > 0 && `  ${count(merges, "authorized merge")}: ${landed}`,
    carried > 0 &&
      `  ${count(carried, "approval")} carried over${withClone ? "" : ": add --git DIR to repeat the merges"}`,
    claims > 0 &&
      `  ${count(claims, "authorized claim")} to run something${counts.runs < claims ? `, of which ${counts.runs} ran` : ""}`,
    ...describeSigned(verified),
    bypasses > 0 && `  ${bypasses} ${bypasses === 1 ? "bypass" : "bypasses"} on record, listed above`,
    counts.withdrawn > 0 && `  ${counts.withdrawn} of them first counted as authorized, and had been withdrawn by then`,
    noted > 0 && `  ${count(noted, "event")} only noted, which broke no rule`,
    `  Head ${head.hash}`,
  ].filter((line) => line !== false);
}

function describeSigned({ counts: { signed, unsigned, unvouched, merges, claims }, unlisted }: Verified): string[] {
  if (!unlisted && signed === 0) return [];
  const [keys, rest] = unlisted
    ? ["on your list", unsigned > 0 ? `: only the App's word stands for those of ${printable(some(unlisted))}` : ""]
    : ["in the App's record", ": add --signers FILE to check whose keys they are"];
  return [
    `  ${count(signed, "grant")} signed with a key ${keys}, ${unsigned.toLocaleString("en-US")} not${rest}`,
    ...(unvouched > 0
      ? [`  ${unvouched} of ${merges + claims} authorized merges and claims had no such approval`]
      : []),
  ];
}

import type { Digest } from "../core/ids.ts";

export interface VerifyOptions {
  /** The public key as PEM, from `countersign ledger key`. */
  key: string;
  /** A clone, in which to check each landed commit against the approved changes. */
  git?: string;
  /** Ledger heads from check runs, which the export has to hold. */
  heads?: string[];
  /** The text of your own list of signers, as for `verify --signers`. */
  signers?: string;
  signal?: AbortSignal;
}

export interface VerifiedLedger {
  /** The entries are signed for the id. The name is only a label. */
  repository: { id: number; name: string };
  exported: string;
  entries: number;
  head: string;
  /** How often the gate was got round. Each is in `notes`. */
  bypasses: number;
  /** How many grants were signed, and how many not. With `signers`, only its keys count. */
  grants: { signed: number; unsigned: number };
  /** What an auditor should know, and is no flaw in the export. */
  notes: string[];
}

/** An export's text, its bytes, or a stream of either. */
export type LedgerExport = string | Uint8Array | AsyncIterable<string | Uint8Array>;

/** Does what `countersign verify` does. It rejects with a `UserError` that names the first bad entry. */
export async function verifyLedger(exported: LedgerExport, options: VerifyOptions): Promise<VerifiedLedger> {
  const [audit, { openClone }] = await Promise.all([import("../audit/verify-ledger.ts"), import("../git/clone.ts")]);
  const { parseAllowedSigners } = await import("../audit/allowed-signers.ts");
  const notes: string[] = [];
  const { header, head, counts } = await audit.verifyLedger(chunksOf(exported, options.signal), {
    key: audit.readPublicKey("`key`", () => options.key),
    clone: options.git === undefined ? undefined : await openClone(options.git),
    heads: options.heads as Digest[] | undefined,
    signers: options.signers === undefined ? undefined : parseAllowedSigners(options.signers, "`signers`"),
    note: (text) => notes.push(text),
  });
  const { repository, exported: at } = header;
  const { bypasses, signed, unsigned } = counts;
  return {
    repository,
    exported: at,
    entries: head.seq,
    head: head.hash,
    bypasses,
    grants: { signed, unsigned },
    notes,
  };
}

async function* chunksOf(exported: LedgerExport, signal?: AbortSignal): AsyncGenerator<Buffer> {
  for await (const chunk of typeof exported === "string" || exported instanceof Uint8Array ? [exported] : exported) {
    signal?.throwIfAborted();
    yield Buffer.from(chunk);
  }
}

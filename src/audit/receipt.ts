/** The form of a receipt: an in-toto statement in a DSSE envelope. */
import { z } from "zod";
import { asWritten } from "../core/as-written.ts";
import { Digest, Oid } from "../core/ids.ts";
import { WireBinding } from "../core/ledger/wire-decision.ts";
import { WireAccount, WireAction, WireOutline } from "../core/ledger/wire-documents.ts";

export const PAYLOAD_TYPE = "application/vnd.in-toto+json";
export const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
export const PREDICATE_TYPE = "urn:countersign:receipt:v1";

/** DSSE allows either alphabet. Node's decoder would pass over any other character. */
const base64 = z.string().regex(/^[\w+/-]*={0,2}$/);

export const Envelope = z.object({
  payloadType: z.string(),
  payload: base64,
  signatures: z.array(z.object({ keyid: z.string().optional(), sig: base64 })).max(16),
});
export type Envelope = z.infer<typeof Envelope>;

/** What the App's key signs, which DSSE calls the pre-authentication encoding. */
export function signedBytes(type: string, payload: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`DSSEv1 ${Buffer.byteLength(type)} ${type} ${payload.length} `), payload]);
}

const by = WireAccount;

export const Predicate = z.object({
  repository: z.object({ id: z.int(), name: z.string() }),
  thread: z.int(),
  action: asWritten(WireAction).optional(),
  withheld: WireOutline.optional(),
  binding: WireBinding,
  authority: z.object({
    basis: z.enum(["approval", "criterion", "capability"]),
    by: z.array(by),
    selfApproved: z.boolean(),
    waived: z.array(z.object({ obligation: z.string(), by })),
  }),
  signatures: z.array(z.object({ by, key: z.string(), text: z.string(), signature: z.string() })).default([]),
  merge: z.object({ by: by.nullable(), method: z.string(), onto: Oid, commit: Oid }).optional(),
  run: z.int().optional(),
  repeat: z.int().optional(),
  at: z.iso.datetime(),
  ledger: z.object({ seq: z.int(), hash: Digest }),
});
export type Predicate = z.infer<typeof Predicate>;

export const ReceiptStatement = z.object({
  _type: z.literal(STATEMENT_TYPE),
  subject: z.tuple([z.object({ digest: z.object({ gitCommit: Oid, sha256: Digest }).partial() })]),
  predicateType: z.literal(PREDICATE_TYPE),
  predicate: Predicate,
});

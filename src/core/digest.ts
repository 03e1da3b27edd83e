import { createHash, timingSafeEqual } from "node:crypto";
import canonicalize from "canonicalize";
import type { Digest } from "./ids.ts";

/** The RFC 8785 form of a value. Refuses what two JSON readers could take for different values. */
export function canonicalJson(value: object): string {
  JSON.stringify(value, refuseInexact);
  return canonicalize(value) as string;
}

export function digest(value: object): Digest {
  return createHash("sha256").update(canonicalJson(value)).digest("hex") as Digest;
}

export function sameDigest(a: Digest, b: Digest): boolean {
  return timingSafeEqual(Buffer.from(a), Buffer.from(b));
}

function refuseInexact(key: string, value: unknown): unknown {
  if (!key.isWellFormed() || (typeof value === "string" && !value.isWellFormed())) {
    throw new RangeError(`The text at ${JSON.stringify(key)} holds a lone surrogate, which UTF-8 cannot encode.`);
  }
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
    throw new RangeError(`The integer at ${JSON.stringify(key)} is too large for JSON to hold exactly. Use a string.`);
  }
  return value;
}

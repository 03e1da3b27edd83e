/**
 * A pull request's changes are hashed, stored and held in parts. Where a part ends depends on the paths near it, so
 * two versions of a pull request share every part in which they do not differ.
 */
import { createHash, type Hash } from "node:crypto";
import type { Digest } from "../ids.ts";
import { sha256 } from "../ledger/signing.ts";
import { concat } from "../lists.ts";
import { each, type Steps } from "../steps.ts";
import type { Change, PullRequestAction } from "./pull-request-action.ts";

/** Roughly what a change takes in JSON besides its path. */
const CHANGE_BYTES = 160;
const MIN_PART_BYTES = 32 * 1024;
const MAX_PART_BYTES = 256 * 1024;

/** Every key of a change, in canonical order. */
const KEYS = ["after", "before", "mode", "oid", "path", "pathHex"];

export interface Part {
  /** That of the list `changes`. */
  digest: Digest;
  changes: Change[];
}

/** The parts that are in memory already, by their digests. */
export type KnownParts = Map<Digest, Change[]>;

export interface Divided {
  digest: Digest;
  action: PullRequestAction;
  parts: Part[];
}

/** What `canonicalJson` gives for these changes, several times as fast. */
export function partText(changes: Change[]): string {
  return JSON.stringify(changes, KEYS);
}

/** Takes an action's digest from the texts of its parts, so that its own text is never in memory. */
export class ActionHash {
  readonly #hash: Hash;
  #separator = "";

  constructor(base: string) {
    this.#hash = createHash("sha256").update(`{"base":${JSON.stringify(base)},"changes":[`);
  }

  /** Gives the part's own digest. */
  add(text: string): Digest {
    this.#hash.update(this.#separator).update(text.slice(1, -1));
    this.#separator = ",";
    return sha256(text);
  }

  digest(): Digest {
    return this.#hash.update('],"kind":"pull_request","v":1}').digest("hex") as Digest;
  }
}

/** An action with its digest and its parts. It is made of the `known` parts where it can be, and adds its others. */
export function* divide({ base, changes }: PullRequestAction, known: KnownParts): Steps<Divided> {
  const hash = new ActionHash(base);
  const parts: Part[] = [];
  let open: Change[] = [];
  let bytes = 0;
  const close = (): void => {
    const digest = hash.add(partText(open));
    if (!known.has(digest)) known.set(digest, open);
    parts.push({ digest, changes: known.get(digest) as Change[] });
    [open, bytes] = [[], 0];
  };
  yield* each(changes, (change) => {
    const path = "path" in change ? change.path : change.pathHex;
    open.push(change);
    bytes += CHANGE_BYTES + path.length;
    if (bytes >= MAX_PART_BYTES || (bytes >= MIN_PART_BYTES && endsPart(path))) close();
  });
  if (open.length > 0) close();
  const lists = parts.map((part) => part.changes);
  return { digest: hash.digest(), action: joinParts(base, lists), parts };
}

export function joinParts(base: string, parts: Change[][]): PullRequestAction {
  return { base, changes: concat(parts), kind: "pull_request", v: 1 };
}

/** True of one path in 256. */
function endsPart(path: string): boolean {
  let hash = 0;
  for (let at = 0; at < path.length; at++) hash = Math.imul(hash ^ (hash >>> 15) ^ path.charCodeAt(at), 0x9e3779b1);
  return hash >>> 24 === 0;
}

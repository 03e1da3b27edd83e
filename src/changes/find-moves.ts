import { isUtf8 } from "node:buffer";
import { type Likenesses, type Move, type Namesakes, shareMostLines } from "../core/action/moves.ts";
import { inBatches } from "../core/lists.ts";
import type { ObjectSource, TextSource } from "./object-source.ts";
import { inTurns } from "./turns.ts";

const MAX_TEXT_BYTES = 512 * 1024;
const BUDGET = 8 * 1024 * 1024;
/** What is binary or too large takes requests of its own to read, so it costs as much as the largest pair of texts. */
const NO_TEXT = 2 * MAX_TEXT_BYTES;
const PAIRS_A_REQUEST = 16;

/**
 * The namesakes that share most of their lines, as far as the budget goes. What is `known` is not read again, but it
 * spends the budget all the same, so the answer never depends on it.
 */
export async function findMoves(
  { texts }: ObjectSource,
  namesakes: Namesakes[],
  known: Likenesses = {},
): Promise<{ moves: Move[]; likenesses: Likenesses }> {
  const moves: Move[] = [];
  const likenesses: Likenesses = {};
  const keyOf = ({ before, after }: Namesakes): string => `${before.oid} ${after.oid}`;
  let spent = 0;
  for (const batch of inBatches(namesakes, PAIRS_A_REQUEST)) {
    for (const [at, pair] of batch.entries()) {
      if (spent >= BUDGET) return { moves, likenesses };
      let likeness = known[keyOf(pair)];
      if (!likeness) {
        const unknown = batch.slice(at).filter((one) => !known[keyOf(one)]);
        await texts.preload(unknown.flatMap(({ before, after }) => [before, after]));
        likeness = await compare(texts, pair);
      }
      likenesses[keyOf(pair)] = likeness;
      spent += likeness.cost;
      if (likeness.alike) moves.push({ from: pair.from, to: pair.to });
    }
  }
  return { moves, likenesses };
}

async function compare(texts: TextSource, { before, after }: Namesakes): Promise<Likenesses[string]> {
  const sides: string[] = [];
  let cost = 0;
  for (const { oid } of [before, after]) {
    const bytes = await texts.read(oid);
    cost += bytes?.length ?? 0;
    if (!bytes || bytes.length > MAX_TEXT_BYTES || bytes.includes(0) || !isUtf8(bytes))
      return { alike: false, cost: Math.max(cost, NO_TEXT) };
    sides.push(bytes.toString());
  }
  return { alike: await inTurns(shareMostLines(...(sides as [string, string]))), cost };
}

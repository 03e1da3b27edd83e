import { insist } from "./flaw.ts";

/** More than the largest action that the App takes. */
const MAX_LINE_BYTES = 256 * 1024 * 1024;
const BOM = Buffer.from("\ufeff");
const [LF, CR] = [0x0a, 0x0d];

/** Each line's bytes, less what an editor may have added on saving: a byte order mark, and a CR before each LF. */
export async function* readLines(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let size = 0;
  let first = true;
  const take = (): Buffer => {
    const line = Buffer.concat(pieces);
    const start = first && line.subarray(0, BOM.length).equals(BOM) ? BOM.length : 0;
    [pieces, size, first] = [[], 0, false];
    return line.subarray(start, line.at(-1) === CR ? -1 : undefined);
  };
  for await (const chunk of chunks) {
    let from = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, from)) {
      pieces.push(chunk.subarray(from, end));
      from = end + 1;
      yield take();
    }
    pieces.push(chunk.subarray(from));
    size += chunk.length - from;
    insist(size <= MAX_LINE_BYTES, "it is longer than any line of an export");
  }
  if (size > 0) yield take();
}

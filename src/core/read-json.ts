/** Undefined, which no JSON can hold, for what is not JSON. The parser's own message would quote the text. */
export function readJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

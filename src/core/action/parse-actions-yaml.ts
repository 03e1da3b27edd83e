import { CORE_SCHEMA, load, type State, YAMLException } from "js-yaml";
import { TooLarge } from "../errors.ts";

/** GitHub's own reader stops at 50,000 too, and counts the end of a list or a mapping as one more. */
const MAX_VALUES = 50_000;
const MAX_LINES = 50_000;
const MAX_CHARACTERS = 4 * 1024 * 1024;
const MAX_REASON = 200;

interface Size {
  values: number;
  characters: number;
}

/**
 * The value of a workflow's or an action's file. The policy's parser knows the place of each value, and is for that ten
 * times too slow for the largest workflows.
 */
export function parseActionsYaml(text: string): { value: unknown } | { problem: string } {
  if (text.split(/\r\n?|\n/, MAX_LINES + 1).length > MAX_LINES)
    return { problem: `it has more than ${MAX_LINES} lines` };
  try {
    return { value: load(text, { schema: CORE_SCHEMA, listener: meter() }) };
  } catch (error) {
    if (error instanceof TooLarge) return { problem: `it has ${error.message}` };
    if (!(error instanceof YAMLException)) throw error;
    const place = error.mark ? `line ${error.mark.line + 1}: ` : "";
    return { problem: `it is not valid YAML: ${place}${error.reason.slice(0, MAX_REASON).toWellFormed()}` };
  }
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A mapping's keys and values. Anything else has none. */
export function fieldsOf(value: unknown): Record<string, unknown> {
  return isMapping(value) ? value : {};
}

export function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Follows the parser from node to node, and stops it as soon as what it has read stands for too much. */
function meter(): (event: "open" | "close", state: State) => void {
  const total: Size = { values: 0, characters: 0 };
  const opened: Size[] = [];
  const sizes = new WeakMap<object, Size>();
  let reached = 0;
  let last: unknown;
  return (event, { kind, result, position }) => {
    // The parser goes back over some text, and that counts again.
    total.characters += Math.max(0, position - reached);
    reached = position;
    const { values, characters } = total;
    const start = event === "close" && opened.pop();
    if (!start) opened.push({ values, characters });
    // A value on a line of its own is closed twice: it is first tried as a key.
    else if (start.values === values || !Object.is(result, last)) {
      const size = kind === null ? sizeOfAlias(result, sizes) : { values: 1, characters: 0 };
      total.values += size.values;
      total.characters += size.characters;
      if (kind === "mapping" || kind === "sequence")
        sizes.set(result, { values: total.values - start.values, characters: characters - start.characters });
      last = result;
    }
    if (total.values > MAX_VALUES) throw new TooLarge(MAX_VALUES, "values, counting what its aliases repeat");
    if (total.characters > MAX_CHARACTERS)
      throw new TooLarge(MAX_CHARACTERS, "characters, counting what its aliases repeat");
  };
}

function sizeOfAlias(value: unknown, sizes: WeakMap<object, Size>): Size {
  if (typeof value !== "object" || value === null) return { values: 1, characters: String(value).length };
  // One that has no size yet holds this alias, and so has no end.
  return sizes.get(value) ?? { values: Infinity, characters: 0 };
}

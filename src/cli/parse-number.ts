import { InvalidArgumentError } from "commander";

/** The number of a pull request, an issue or a run. */
export function parseNumber(text: string): number {
  if (!/^#?[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError("Give a number, such as 12.");
  return Number(text.replace("#", ""));
}

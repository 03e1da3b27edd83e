import { InvalidArgumentError, Option } from "commander";
import type { Digest } from "../core/ids.ts";
import { parseTime, TIME_HELP } from "./time.ts";

export const MERGE_METHODS = ["merge", "squash", "rebase"] as const;
export type MergeMethod = (typeof MERGE_METHODS)[number];

export const REPORT_FORMATS = ["html", "json", "csv"] as const;

/** Its value is in milliseconds. */
export const timeoutOption = new Option(
  "--timeout <TIME>",
  "how long to wait, such as 90s, 10m or 2h; 0 waits for no person",
)
  .default(3_600_000, "1h")
  .argParser(parseDuration);

export function parseDuration(text: string): number {
  const milliseconds = parseTime(text);
  if (milliseconds === null) throw new InvalidArgumentError(TIME_HELP);
  return milliseconds;
}

export function parseThread(text: string): number {
  if (!/^#?[1-9]\d{0,9}$/.test(text)) throw new InvalidArgumentError("Give its number, such as 12.");
  return Number(text.replace("#", ""));
}

export function parseMergeMethods(text: string): MergeMethod[] {
  const given = new Set(text.split(",").map((name) => name.trim().toLowerCase()));
  const methods = MERGE_METHODS.filter((method) => given.has(method));
  if (methods.length === given.size) return methods;
  throw new InvalidArgumentError("Give one or more of merge, squash and rebase, with commas between them.");
}

export function parseDigestPrefix(text: string): string {
  const prefix = /^(?:sha256:)?([0-9a-f]{8,64})(?:@\d+)?$/.exec(text.trim().toLowerCase())?.[1];
  if (!prefix) throw new InvalidArgumentError("Give 8 to 64 of its hex digits, from the start.");
  return prefix;
}

export function parsePrefix(text: string): string {
  if (!/^[0-9a-f]{12,64}$/i.test(text)) throw new InvalidArgumentError("Give 12 to 64 hex digits.");
  return text.toLowerCase();
}

/** A digest as `inbox` or a check prints it. */
export function parseReference(text: string): string {
  if (!/^[0-9a-f]{16,64}(@[1-9]\d{0,8})?$/i.test(text))
    throw new InvalidArgumentError(
      "Give 16 to 64 hex digits, with or without @REVISION, as inbox or the check prints them.",
    );
  return text.toLowerCase();
}

/** The number of a pull request, an issue or a run. */
export function parseNumber(text: string): number {
  if (!/^#?[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError("Give a number, such as 12.");
  return Number(text.replace("#", ""));
}

export function addHead(text: string, earlier: Digest[] = []): Digest[] {
  const given = text.trim().toLowerCase();
  const head = /^(?:sha256:)?([0-9a-f]{64})$/.exec(given)?.[1];
  if (!head) throw new InvalidArgumentError('Give the 64 hex digits that follow "Ledger head" in a check run.');
  return [...earlier, head as Digest];
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError("Give a number from 0 to 65535.");
  return Number(text);
}

export function parseUrl(text: string): URL {
  if (!/^https?:\/\//.test(text) || !URL.canParse(text)) {
    throw new InvalidArgumentError("Give a URL such as http://127.0.0.1:3000.");
  }
  return new URL(text);
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number, 1 or more.");
  return Number(text);
}

export function repeatableOption(flags: string, description: string): Option {
  const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  return new Option(flags, `${description} (repeatable)`).argParser(collect);
}

import type { Command, Reference } from "../core/command.ts";
import { commandLines } from "./command-lines.ts";

const MAX_COMMANDS = 20;
const MAX_REASON = 300;

type Reader = (argument: string) => Command | string;

/** Each reader returns its command, or what is wrong with the argument. */
const READERS: Record<string, Reader> = {
  approve(argument) {
    if (argument === "") return { name: "approve", reference: null };
    const reference = readReference(argument);
    return typeof reference === "string" ? reference : { name: "approve", reference };
  },
  revoke(argument) {
    if (!/^(@?[\w-]{1,100})?$/.test(argument)) return "it takes nothing, or one login";
    return { name: "revoke", login: argument.replace("@", "").toLowerCase() || null };
  },
  deny(argument) {
    return {
      name: "deny",
      why: argument
        .replace(/^[:,.!]\s*/, "")
        .slice(0, MAX_REASON)
        .toWellFormed(),
    };
  },
  countersign(argument) {
    return { name: "countersign", help: argument !== "" };
  },
};

const COMMAND = new RegExp(`^/\\s{0,3}(${Object.keys(READERS).join("|")})(?![\\w/-])(.*)$`, "is");

export function parseCommands(body: string): Command[] {
  const lines = commandLines(body, COMMAND);
  const commands = lines.slice(0, MAX_COMMANDS).map((line): Command => {
    const [, typed = "", argument = ""] = COMMAND.exec(line) ?? [];
    const command = typed.toLowerCase();
    const read = (READERS[command] as Reader)(argument.trim());
    return typeof read === "string" ? { name: "malformed", command, problem: read } : read;
  });
  if (lines.length <= MAX_COMMANDS) return commands;
  return [{ name: "malformed", command: "countersign", problem: `one comment holds at most ${MAX_COMMANDS} commands` }];
}

function readReference(argument: string): Reference | string {
  const compact = argument.toLowerCase().replace(/[\s`\u200B]/g, "");
  const [, prefix, revision] = /^(?:sha256:)?([0-9a-f]+)(?:@(\d{1,9}))?$/.exec(compact) ?? [];
  if (prefix === undefined) return "the rest of its line must be a digest and a revision, and nothing else";
  if (prefix.length < 12 || prefix.length > 64) return "a digest takes 12 to 64 hex digits";
  if (revision === undefined) return "the digest must be followed by `@` and the revision";
  return { prefix, revision: Number(revision) };
}

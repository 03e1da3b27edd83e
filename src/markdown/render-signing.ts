/** What someone who has a key is told. */
import { SIGNATURE_MINUTES } from "../core/signature/statement.ts";
import type { SignatureFault } from "../core/thread/command.ts";

export const UNSIGNED =
  "you have a key in the policy, so only your signature lets anything through. If this was not you, something else holds your token.";

export const SIGNATURE_FAULTS: Record<SignatureFault, string> = {
  unreadable: "its signature cannot be read. A signed comment holds its commands and its signature, and nothing else.",
  namespace: "its signature was made for something other than an approval.",
  algorithm: "its signature uses a hash other than SHA-256 or SHA-512.",
  "unknown-key": "it is signed with a key that the policy does not list for you.",
  forged: "its signature does not match what it says.",
  untouched: "its signature does not show that the security key was touched.",
  elsewhere: "it was signed for another repository or thread.",
  used: "its signature has been posted before, and each serves once.",
  untimely: `a signature has to be posted within ${SIGNATURE_MINUTES} minutes of its time, by GitHub's clock.`,
  restored: "it was signed before the App's database was restored from a backup.",
  stale: "it was signed for another digest, session or revision than the one in force.",
  superseded: "it was signed no later than a refusal that has taken its place.",
};

/** With `line` it signs that line, and else the approval that the check asks for. */
export function signingCommand(thread: number | string, line?: string): string {
  return `countersign approve ${thread} --key FILE${line ? ` --line '${line}'` : ""}`;
}

/** What follows the lines to comment. There is a `thread` to sign in only where the policy has keys. */
export function renderSigning(thread: number | string | undefined, line?: string): string | null {
  if (thread === undefined) return null;
  return `Whoever has a key in the policy signs instead of commenting: \`${signingCommand(thread, line)}\`.`;
}

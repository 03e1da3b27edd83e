export const ADMIN = "maintainer";
/** The policy lists this one under `agents`. Any other bot is an agent too, but for the trusted one. */
export const AGENT = "agent[bot]";
export const TRUSTED_BOT = "ci[bot]";
/** Never has write permission. */
export const OUTSIDER = "outsider";

/** A digest and a revision that the App has shown. */
export interface Line {
  digest: string;
  revision: number;
}

/**
 * What someone meant. An approval with no line is bare, and `allow` is an `/allow` above it, and `permits` the button
 * that allows. `execution` is the digest
 * of the dispatch or command that it names. A button is on a check that was posted at `since`. A `verdict`
 * is GitHub's own Approve or Request changes, which is about the pull request alone.
 */
export type Meant = { via?: "review" | "button"; verdict?: true; since?: number; execution?: string } & (
  | { command: "approve"; line: Line | null; allow?: string[]; permits?: boolean }
  | { command: "waive"; line: Line }
  | { command: "allow"; allow: string[] }
  | { command: "deny" | "revoke" | "withdraw" | "complete" }
  | { command: "accept"; draft: string; agents: string[] }
);

export type Said = { id: number; by: string } & Meant;

/** Logins end in `[bot]` for a bot, and in `+app` for an app that acts for a person. */
export function isPerson(login: string): boolean {
  return !/\[bot\]$|\+app$/.test(login);
}

export function isAgent(login: string): boolean {
  return login.endsWith("[bot]") && login !== TRUSTED_BOT;
}

/** What it counts as, if anything. An app can take back its user's approval, and in a review it passes for its user. */
export function asPerson(said: Said): Said | null {
  if (isPerson(said.by)) return said;
  const by = said.by.replace(/\+app$/, "");
  if (!isPerson(by)) return null;
  if (said.via) return { ...said, by };
  return said.command === "withdraw" || said.command === "revoke" ? { id: said.id, by, command: "withdraw" } : null;
}

/** Two who are ruled out count as one, if one is the admin. */
export function countApprovals(people: string[], ruledOut: (person: string) => boolean): number {
  const halves = people.filter(ruledOut);
  return people.length - halves.length + Number(halves.length > 1 && halves.includes(ADMIN));
}

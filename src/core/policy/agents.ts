import type { Account } from "../ids.ts";
import { agentOfId, agentOfLogin, KNOWN_AGENTS } from "./known-agents.ts";
import { everyAgent } from "./layers.ts";
import { type Named, namedInTrailers } from "./marks.ts";
import type { Policy } from "./policy.ts";

const KNOWN_IDS = new Set(KNOWN_AGENTS.values());
const NOREPLY = /^(?:(\d{1,15})\+)?([^@]*)@users\.noreply\./i;
const BOT = /\[bot\]$/i;

/** Stands for the id of a bot of which only the login is known. */
export const NO_ID = 0;

export type Signature = Named & { account: Account | null };

/** Whether this account's work is governed: any bot but a trusted one, and any account under `agents` or `keys`. */
export function isAgent(account: Account, policy: Policy): boolean {
  return isKnownAgent(account, policy) || (account.bot && !isTrusted(account, policy));
}

/** A built-in agent, one that the policy lists, or whatever holds the token of someone with a key. No other bot. */
export function isKnownAgent(account: Account, policy: Policy): boolean {
  return isAgentsAccount(account, policy) || hasKey(account, policy);
}

function isAgentsAccount(account: Account, policy: Policy): boolean {
  return isListed(account, policy) || (isBuiltIn(account) && !isTrusted(account, policy));
}

/** Only a person can approve. A trusted bot is none. */
export function isPerson(account: Account, policy: Policy): boolean {
  return !account.bot && !isAgentsAccount(account, policy);
}

/** Whether what this account does with its token is a person's own act. */
export function actsInPerson(account: Account, policy: Policy): boolean {
  return !account.bot && !isKnownAgent(account, policy);
}

/** An account that is also under `agents` is an agent. */
export function isTrusted(account: Account, policy: Policy): boolean {
  return account.bot && (policy.trusted?.includes(account.id) ?? false) && !isListed(account, policy);
}

export function keysOf({ id }: Pick<Account, "id">, { approvers }: Policy): string[] {
  return approvers.keys?.find(({ user }) => user === id)?.keys ?? [];
}

/** Whether an agent may hold this person's token, so that only a signature shows their own word. */
export function hasKey(account: Pick<Account, "id">, policy: Policy): boolean {
  return keysOf(account, policy).length > 0;
}

/** Whether what an account gave, with this key or with none, would be taken from it now. */
export function isVouchedFor(by: Pick<Account, "id">, key: string | undefined, policy: Policy): boolean {
  return !hasKey(by, policy) || keysOf(by, policy).some((one) => one === key);
}

export const isMergeQueue = ({ login }: Pick<Account, "login">): boolean => login === "github-merge-queue[bot]";

/** Any branch's workflow can act as the first. The others are merge queues, which commit the work of others anew. */
const CONDUITS = ["github-actions", "mergify", "trunk-io", "aviator-app", "graphite-app", "bors"];

/** Whether to suggest `trusted` for this bot. */
export function isTrustable(account: Account, policy: Policy): boolean {
  const [, name] = /^([\w.-]{1,100})\[bot\]$/.exec(account.login.toLowerCase()) ?? [];
  return name !== undefined && !CONDUITS.includes(name) && !isKnownAgent(account, policy);
}

function isListed({ id }: Account, policy: Policy): boolean {
  return everyAgent(policy).some(([, agent]) => agent.users.includes(id));
}

/** Outside github.com the same bots have other ids. */
function isBuiltIn({ id, login, bot }: Account): boolean {
  if (KNOWN_IDS.has(id) || agentOfId(id) !== undefined) return true;
  return bot && (agentOfLogin(login) !== undefined || KNOWN_AGENTS.has(login.toLowerCase()));
}

/** The accounts that a commit names as its author, committer or co-author. Anyone can write these: they only add gating. */
export function accountsOfCommit({ signatures, message }: { signatures: Signature[]; message: string }): Account[] {
  const trailers = namedInTrailers(message).map((named) => ({ ...named, account: null }));
  return [...signatures, ...trailers].flatMap(({ name, email, account }): Account[] => {
    const [, id, login = ""] = NOREPLY.exec(email) ?? [];
    const addressed = id !== undefined || BOT.test(login) ? { id: Number(id ?? NO_ID), login, bot: false } : null;
    const found = account ?? addressed;
    const named = found && { ...found, bot: found.bot || BOT.test(found.login) };
    if (named?.bot || !BOT.test(name)) return named ? [named] : [];
    return [...(named ? [named] : []), { id: NO_ID, login: name.slice(-120).toWellFormed(), bot: true }];
  });
}

export const ACTIONS_BOT_WARNING =
  "`trusted` names github-actions[bot]. Any branch's workflow can act as github-actions[bot], " +
  "so an agent that can push a workflow can pass its work off as a person's.";

/** Whether a policy's login, or id on github.com, is that of the bot as which a workflow acts with `GITHUB_TOKEN`. */
export function namesActionsBot(user: string | number): boolean {
  return user === "github-actions[bot]" || user === 41898282;
}

import { z } from "zod";

/** The id of a git commit, tree or blob. */
export const Oid = z
  .string()
  .regex(/^[0-9a-f]{40}$/)
  .brand("Oid");
export type Oid = z.infer<typeof Oid>;

/** A SHA-256 in lower-case hex. */
export const Digest = z
  .string()
  .regex(/^[0-9a-f]{64}$/)
  .brand("Digest");
export type Digest = z.infer<typeof Digest>;

export const SessionId = z.string().min(1).brand("SessionId");
export type SessionId = z.infer<typeof SessionId>;

/** Only `id` identifies an account: a login can be renamed and reused. */
export const Account = z.object({ id: z.number(), login: z.string(), bot: z.boolean() });
export type Account = z.infer<typeof Account>;

export function isAmong(accounts: readonly (Account | null)[], account: Account | null | undefined): boolean {
  return accounts.some((one) => one !== null && one.id === account?.id);
}

/** Adds an account to a list of them, unless it is there already. */
export function enlist(accounts: Account[], account: Account): void {
  if (!isAmong(accounts, account)) accounts.push(account);
}

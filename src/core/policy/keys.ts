import { z } from "zod";
import { parsePublicKey } from "../signature/ssh.ts";
import { distinct, user } from "./fields.ts";

const MAX_KEYS = 10;

/** Someone who lets things through only by signature. Each key is `TYPE BASE64`. */
export interface KeyHolder {
  user: string | number;
  keys: string[];
}

const publicKey = z
  .string('expected the line of a .pub file, such as "ssh-ed25519 AAAA…"')
  .transform((line, context) => {
    const parsed = parsePublicKey(line);
    if ("key" in parsed) return parsed.key;
    context.addIssue({ code: "custom", message: `this key cannot be used: ${parsed.problem}` });
    return z.NEVER;
  });

export const keyHolders = z
  .record(
    z.string(),
    z
      .array(publicKey)
      .refine(({ length }) => length > 0 && length <= MAX_KEYS, `name at least one key, and at most ${MAX_KEYS}`)
      .meta({ minItems: 1, maxItems: MAX_KEYS }),
  )
  .transform((byName, context): KeyHolder[] => {
    const seen = new Set<string>();
    const holders = Object.entries(byName).map(([name, given]) => {
      const fault = (message: string): void => context.addIssue({ code: "custom", path: [name], message });
      const [account, keys] = [user.safeParse(name).data, distinct(given)];
      if (account === undefined) fault("expected an account's id or login");
      if (keys.some((key) => seen.size === seen.add(key).size)) fault("a key can belong to only one account");
      return { user: account ?? name, keys };
    });
    return merged(holders);
  });

/** One entry for each account, which a file can name both by its id and by its login. */
export function merged(holders: KeyHolder[]): KeyHolder[] {
  const byUser = new Map<string | number, string[]>();
  for (const { user, keys } of holders) byUser.set(user, distinct([...(byUser.get(user) ?? []), ...keys]));
  return distinct([...byUser].map(([user, keys]) => ({ user, keys })));
}

import { SECRET_PLACEHOLDER } from "../core/action/placeholder.ts";

const words = (list: string): Set<string> => new Set(list.trim().split(/\s+/));

/** Also matches the end of a run-on name, such as `PGPASSWORD`. */
const SECRET_WORD =
  /(?:passwords?|passwd|passphrase|passcode|secrets?|token|credentials?|(?:api|access|secret|private)keys?)$/;
/** Whole run-on names, since `bypass` and `monkey` end in the same way. */
const RUN_ON =
  /^(?:(?:admin|db|ftp|ldap|mail|mysql|pg|redis|root|smtp|user)(?:pass|pwd?)|(?:app|auth|deploy|encryption|license|master|priv|signing|ssh)key)$/;
/** These mean other things elsewhere in a name. */
const SECRET_ENDINGS = words(`
  pass pw pwd psw sshpass storepass keypass requirepass auth authorization cookie creds pat otp totp jwt bearer
  mnemonic tokens psk`);
/** After one of those, these leave its meaning as it is. */
const QUALIFIERS = words("b64 base code dev json live new old prod production stage staging test value");
/** These stand for a secret if the value looks random. */
const SECRET_IF_OPAQUE = words("pepper salt session sig signature");
const SECRET_KEYS = words(`
  access account admin api app application auth client consumer decryption deploy encryption hmac licence license
  master preshared private secret service session shared sign signing ssh subscription unseal webhook`);
const PLAIN_KEYS = words(`
  artifact by cache concurrency config dedup default file flag foreign group hash idempotency issue jira kms lock lookup object
  partition primary project pub public publishable range recv routing row s3 shard sort state tag ticket unique`);
/** After the secret's word, these make the name one of something about the secret. */
const ABOUT = words(`
  address age algorithm arn audience budget cache chain cmd command count days dir directory email enabled encoding
  endpoint engine env expiration expires expiry fd field file filename files folder format from header helper host id
  ids issuer keys kind label length lifetime limit location manager max method min mode mount name names namespace path
  paths policy port prefix process profile project prompt provider ref region required reset role rotation scan
  scanning scheme scope scopes size source stdin store strategy symbol timeout ttl type uri url usage user username var
  variable version`);
/** Before it, these make the name a switch, or that of a secret which is kept elsewhere. */
const SWITCHES = words(
  "allow ask disable enable existing generate has ignore include no prompt random require show skip without",
);
/** These do so if the value is a plain word, as in `rotate_secrets=all`. */
const VERBS = words("create delete force list pull reset rotate use with");
/** Before `token`, these make it a count or a cursor. */
const CURSORS = words(
  "completion continuation idempotency input max min next num output page pagination request starting total",
);

const NO_VALUE = /^(?:|-|all|true|false|yes|no|on|off|none|null|auto|default|required|optional|include|omit|\*+|\d)$/i;
const REFERENCES = [
  /^(?:\$[A-Z_][A-Z\d_]*|\$\d|\$\{\w+\}|\$\{\{.*\}\}|%\w+%|<[\w -]+>|\$\(.*|`.*)$/s,
  /^(?:env|file|fd|op|vault|arn|ref\+\w+):\S+$/,
  /^(?:id|src|source|type)=|^projects\/|^id_(?:rsa|ecdsa|ed25519)$/,
  /^@?(?:\.{1,2}|~|\$\{?[A-Z_]+\}?|\/[a-z][a-z\d._-]*|\/Users)\/[\w./ @-]+$/,
  /^@?[\w./-]+\.(?:json|ya?ml|pem|key|crt|p12|pfx|txt|env|ini|toml|gpg|asc|pub|jks)$/,
];

/** Whether a value under this name should be taken for a secret. */
export function isNamedSecret(name: string, value: string): boolean {
  const parts = splitName(name);
  // Whoever has its address can post to it.
  if (parts.includes("webhook") && /^https?:/.test(value) && value.split(/[/?=&]/).some(isOpaque)) return true;
  const at = parts.findLastIndex((_, index) => isSecretWord(parts, index, value, /^[A-Z\d_]+_KEY$/.test(name)));
  if (at === -1 || isStandIn(value)) return false;
  const [before = "", word = "", after] = [parts[at - 1], parts[at], parts.slice(at + 1)];
  if (/^tokens?$/.test(word) && (CURSORS.has(before) || /^\d{1,7}$/.test(value))) return false;
  if (SWITCHES.has(before) || ((VERBS.has(before) || word === "auth") && /^[a-z_-]+$/.test(value))) return false;
  // Vault's is a password, and AWS's is a name.
  if (word === "secret" && after.join() === "id") return /^[\da-f-]{32,}$/i.test(value);
  return !after.some((part) => ABOUT.has(part));
}

/** Whether it only says where a secret is, or that there is none. */
export function isStandIn(value: string): boolean {
  const bare = value.replace(/^(?:bearer|basic|token)(?: +|$)/i, "");
  const rest = bare.replace(SECRET_PLACEHOLDER, "");
  if (rest !== bare) return /^(?:[\w.@-]+[:=])?\W*$/.test(rest);
  return NO_VALUE.test(bare) || REFERENCES.some((pattern) => pattern.test(bare));
}

function isSecretWord(parts: string[], index: number, value: string, isVariable: boolean): boolean {
  const [before = "", word = ""] = [parts[index - 1], parts[index]];
  if (SECRET_WORD.test(word) || RUN_ON.test(word) || `${before} ${word}` === "seed phrase") return true;
  if (word === "pin") return /^\d{4,12}$/.test(value);
  if (word === "key") return SECRET_KEYS.has(before) || (!PLAIN_KEYS.has(before) && (isVariable || isOpaque(value)));
  if (SECRET_IF_OPAQUE.has(word)) return isOpaque(value);
  if (word === "header") return before === "auth" && value.split(" ").some(isOpaque);
  return SECRET_ENDINGS.has(word) && parts.slice(index + 1).every((part) => QUALIFIERS.has(part));
}

function isOpaque(value: string): boolean {
  // Words and numbers with dashes between them are a name, as in `backup-2026-01-01`.
  const isMixed = value.split(/[_-]/).some((part) => part.length > 3 && /\d/.test(part) && /[a-z]/i.test(part));
  return isMixed && /^[\w+=%-]{16,}$|^[A-Za-z\d+/]{32,}=*$/.test(value);
}

function splitName(name: string): string[] {
  return name
    .replace(/([a-z])(?=[A-Z])/g, "$1 ")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .map((part) => part.replace(/(?<=[a-z]{3})\d{1,4}$/, ""))
    .filter((part) => /[a-z]/.test(part));
}

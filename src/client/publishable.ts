import { type ClientAction, hiddenValues, parseClientAction } from "../core/action/client-action.ts";
import { SECRET_PLACEHOLDER } from "../core/action/placeholder.ts";
import { canonicalJson } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import { fitsWhole } from "../markdown/render-arguments.ts";
import { type Finding, findSecret, listPlaces } from "../secrets/find-secret.ts";
import { isNamedSecret } from "../secrets/secret-names.ts";
import { loadsCode } from "./variables.ts";

/** An action's text for the thread. Throws if it is malformed, or if a secret could be read from it. */
export async function publishable(action: ClientAction, env = process.env): Promise<string> {
  const parsed = parseClientAction(JSON.stringify(action));
  if ("problem" in parsed) throw new UserError(`This cannot be proposed: ${parsed.problem}`);
  const found = (await findSecret(action)) ?? findKnownValue(action, env);
  if (found) {
    const where = JSON.stringify(found.where).slice(1, -1);
    throw new UserError(`This would publish a secret in ${where}: ${found.why}. Nothing was sent. ${wayOut(where)}`);
  }
  requireDeclared(action);
  if (action.show && !fitsWhole(action)) {
    throw new UserError("This cannot be proposed: the arguments and the shown files are too long to be shown whole.");
  }
  return canonicalJson(action);
}

/** The shell puts a value in the place of `"$DB_PASSWORD"`, and only the caller's variables show what it was. */
function findKnownValue(action: ClientAction, env: NodeJS.ProcessEnv): Finding | null {
  const hidden = hiddenValues(action);
  const secrets = Object.entries(env).flatMap(([name, value = ""]) => {
    // A default such as `postgres` is also a user, a database and a folder.
    const isDistinct = value.length >= 8 && !/^[a-z]{8,12}$/.test(value);
    const isSecret = hidden.includes(name) ? value.length >= 4 : isDistinct && isNamedSecret(name, value);
    return isSecret && name !== "PWD" ? spellings(value).map((spelled) => ({ name, value: spelled })) : [];
  });
  const { v, kind } = action;
  // What the disk adds is left out: a folder's name that a weak password matches says nothing.
  const typed: ClientAction =
    kind === "command"
      ? { v, kind, argv: action.argv, env: action.env, commit: action.commit, cwd: ".", files: {}, show: action.show }
      : action;
  // A value can have several lines.
  const wholes = (action.show ?? []).map(({ name, text }) => ({ where: `the text of ${name}`, text }));
  for (const { where, text } of [...listPlaces(typed), ...wholes]) {
    const bare = text.replace(SECRET_PLACEHOLDER, "");
    const known = secrets.find(({ value }) => bare.includes(value));
    if (known) return { where, why: `it holds the value of ${known.name}` };
  }
  return null;
}

/** As it is, in JSON, in an address, and in base64 up to where what follows it would show. */
function spellings(value: string): string[] {
  const base64 = Buffer.from(value)
    .toString("base64")
    .slice(0, Math.floor((Buffer.byteLength(value) * 4) / 3));
  return [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value), base64];
}

function wayOut(where: string): string {
  const name = /^the variable (.+)/.exec(where)?.[1];
  if (name && (loadsCode(name) || name === "PATH")) {
    return `${name} loads code, so it is always shown. Unset it, or move the secret to another variable.`;
  }
  if (name) return `Give --secret ${name} in place of --env, which binds the value and hides it.`;
  if (/^line \d|^the text of/.test(where)) return "Take it out of the file that is shown.";
  if (!/^argument|^a key of/.test(where)) return "Give it another name.";
  return "Put the value in a variable, give --secret NAME, and write {{secret:NAME}} in the value's place.";
}

function requireDeclared(action: ClientAction): void {
  const given = JSON.stringify(action.kind === "command" ? action.argv : action.arguments);
  for (const [placeholder, name = ""] of given.matchAll(SECRET_PLACEHOLDER)) {
    if (!hiddenValues(action).includes(name)) throw new UserError(`${placeholder} needs --secret ${name}.`);
  }
}

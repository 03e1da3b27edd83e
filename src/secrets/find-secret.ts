import type { ExecutionAction } from "../core/action/action.ts";
import { type ClientAction, DIRTY_STATES } from "../core/action/client-action.ts";
import { SECRET_PLACEHOLDER } from "../core/action/placeholder.ts";
import { withoutColours } from "../core/printable.ts";
import { isNamedSecret } from "./secret-names.ts";
import { secretArgument, spelledInText } from "./secret-spellings.ts";

/** Neither part holds the secret. `where` can hold a name that the proposer chose. */
export interface Finding {
  where: string;
  why: string;
}

/** A text that would be published. */
export interface Place {
  where: string;
  text: string;
  /** What it is the value of. */
  name?: string;
  /** The arguments before it say that it is a secret. */
  announced?: boolean;
}

/** The first place in an action from which a secret could be read. */
export function findSecret(action: ExecutionAction): Promise<Finding | null> {
  return search(listPlaces(action));
}

/** The same for named values, such as a dispatch's inputs. `where` is the name. */
export function findSecretIn(values: [name: string, value: string][]): Promise<Finding | null> {
  return search(named(values, "a name", (name) => name));
}

/** Every text of an action that its proposer chose. A name comes before each place whose `where` repeats it. */
export function listPlaces(action: ExecutionAction): Place[] {
  if (action.kind === "workflow_dispatch") {
    return named(Object.entries(action.inputs), "an input's name", (name) => `the input ${name}`);
  }
  const names = (where: string, texts: string[]): Place[] => texts.map((text) => ({ where, text }));
  const hidden = names("a secret's name", Object.keys(action.secrets ?? {}));
  if (action.kind === "tool") {
    return [
      { where: "the tool's name", text: action.name },
      ...hidden,
      ...within(action.arguments, "arguments", ""),
      ...shownIn(action),
    ];
  }
  const { argv, env, cwd, files, keyedFiles, programs = {}, path, unbound = [], absent = [], dirty, unpushed } = action;
  const announced = secretArgument(argv);
  return [
    ...argv.map((text, at) => ({ where: at ? `argument ${at}` : "the program", text, announced: at === announced })),
    ...named(Object.entries(env), "a variable's name", (name) => `the variable ${name}`),
    ...hidden,
    ...names("a file's name", [cwd, ...Object.keys({ ...files, ...keyedFiles }), ...Object.entries(programs).flat()]),
    ...names("a file's name", [...unbound, ...absent]),
    ...names(
      "a file's name",
      [...DIRTY_STATES, "named" as const].flatMap((state) => dirty?.[state] ?? []),
    ),
    ...names("a branch's name", [unpushed?.branch ?? "", ...(unpushed?.refs ?? [])]),
    ...names("the variable PATH", path?.folders ?? []),
    ...shownIn(action),
  ];
}

/** Line by line, without colours, alignment and the marks of a diff, which would hide how a secret is written. */
function shownIn({ show = [] }: ClientAction): Place[] {
  return show.flatMap(({ name, text }) => [
    { where: "a file's name", text: name },
    ...withoutColours(text)
      .split(/\r?\n/)
      .map((line, at) => ({
        where: `line ${at + 1} of ${name}`,
        text: line.replace(/^\uFEFF?[-+](?![-+])|^\uFEFF/, " ").replace(/ {2,}/g, " "),
      }))
      .filter((place) => place.text !== ""),
  ]);
}

function named(values: [string, string][], whereName: string, where: (name: string) => string): Place[] {
  return values.flatMap(([name, text]) => [
    { where: whereName, text: name },
    // The shell's working folder.
    { where: where(name), text, name: name === "PWD" ? "" : name },
  ]);
}

function within(value: unknown, where: string, name: string): Place[] {
  if (typeof value === "string" || typeof value === "number") return [{ where, text: String(value), name }];
  if (typeof value !== "object" || value === null) return [];
  if (Array.isArray(value)) {
    const texts = value.map((item) => (typeof item === "string" ? item : ""));
    const [first = "", second = ""] = texts;
    const isPair = value.length === 2 && /^[\w-]+$/.test(first) && isNamedSecret(first, second);
    const announced = isPair && /[-A-Z]/.test(first) ? 1 : secretArgument(texts);
    return value.flatMap((item, at) =>
      at === announced
        ? [{ where: `${where}[${at}]`, text: texts[at] as string, announced: true }]
        : within(item, `${where}[${at}]`, name),
    );
  }
  const members = Object.entries(value);
  // As in `{"name": "DB_PASSWORD", "value": "…"}`.
  const [labelKey = "", label = ""] =
    members.find(([key, text]) => /(?:name|key)$/i.test(key) && typeof text === "string") ?? [];
  const valueName = `${name} ${/secret/i.test(labelKey) ? "secret" : label} `;
  return members.flatMap(([key, inner]) => {
    const isHolder = /^(?:passwords?|secrets?|credentials?)$/i.test(name) && !/^key$/i.test(key);
    const prefix = /value$/i.test(key) ? valueName : isHolder ? `${name} ` : "";
    return [{ where: `a key of ${where}`, text: key }, ...within(inner, `${where}.${key}`, prefix + key)];
  });
}

async function search(places: Place[]): Promise<Finding | null> {
  // secretlint is slow to load, so that waits until it is needed.
  const { scanText } = await import("./scan-text.ts");
  // One scan serves all. The scanner takes `$NAME` for a reference, as it should a placeholder.
  const lines = places.map(({ text }) => `${text.replace(SECRET_PLACEHOLDER, "$${SECRET}")}\n`);
  const scanned = await scanText(lines.join(""));
  let end = 0;
  for (const [index, { where, text, name, announced }] of places.entries()) {
    end += (lines[index] as string).length;
    if (scanned && scanned.offset < end) return { where, why: `it matches secretlint's ${scanned.kind} rule` };
    if (announced) return { where, why: "it is the value of an option that takes a secret" };
    if (name && isNamedSecret(name, text)) return { where, why: "its name stands for a secret" };
    const why = spelledInText(text);
    if (why) return { where, why };
  }
  return null;
}

import type { CommandAction } from "../../core/action/client-action.ts";
import { UserError } from "../../core/errors.ts";
import { Oid } from "../../core/ids.ts";
import { type CallerKey, keyedHash } from "../caller-key.ts";
import { askClone, type WorkTree } from "./read-work-tree.ts";

const MAX_UNPUSHED = 1000;
const MAX_REFS_NAMED = 20;
const MANY_REFS = /^--(?:al|b|m|ta|fol)|\*|^\+?:$/;

/** The newest commit that GitHub has, along first parents. No ref has a say, since the agent can write them all. */
export async function findLastPushed(
  root: string,
  head: Oid,
  isPushed: (commit: Oid) => Promise<boolean>,
): Promise<Oid> {
  if (await isPushed(head)) return head;
  const { lines } = await askClone(root, ["rev-list", "--first-parent", `--max-count=${MAX_UNPUSHED + 1}`, head, "--"]);
  const line = lines.map((id) => Oid.parse(id));
  let [unpushed, pushed] = [0, line.length];
  while (pushed - unpushed > 1) {
    // Most often it is one of the first few, so the steps double before they halve.
    const at = Math.min(2 * unpushed || 1, (unpushed + pushed) >> 1);
    if (await isPushed(line[at] as Oid)) pushed = at;
    else unpushed = at;
  }
  const found = line[pushed];
  if (found) return found;
  throw new UserError(
    "This token finds neither HEAD nor a commit before it in the repository on GitHub. Check that this is a clone of " +
      "it and that the token may read it, or push a commit for the approver to compare with.",
  );
}

/** HEAD, and for a push the branches and tags that its words name, as far as they are not at the pushed commit. */
export async function readUnpushed(
  { root, commit, head }: WorkTree,
  pushWords: string[],
  key: CallerKey,
): Promise<CommandAction["unpushed"]> {
  const refs = pushWords.length > 0 ? await namedRefs(root, commit, pushWords) : [];
  if (head === commit && refs.length === 0) return undefined;
  const [count, symbolic] = await Promise.all([
    askClone(root, ["rev-list", "--count", `${commit}..${head}`, "--"]),
    askClone(root, ["symbolic-ref", "--quiet", "HEAD"], [1]),
  ]);
  const branch = symbolic.lines[0]?.replace(/^refs\/heads\//, "");
  const names = refs.map(([name]) => name).filter((name) => name !== symbolic.lines[0]);
  const more = names.length - MAX_REFS_NAMED;
  return {
    commits: Number(count.lines[0]),
    ...(branch && { branch }),
    ...(names.length > 0 && { refs: more > 0 ? [...names.slice(0, MAX_REFS_NAMED), `… and ${more} more`] : names }),
    // A commit's id would let a guess at its message or its files be tested.
    hash: keyedHash(key(), ["unpushed"], JSON.stringify([head, refs])),
  };
}

async function namedRefs(root: string, commit: Oid, words: string[]): Promise<[name: string, id: string][]> {
  const { lines } = await askClone(root, ["for-each-ref", "--format=%(refname) %(objectname) %(*objectname)"]);
  const all = words.some((word) => MANY_REFS.test(word));
  const named = new Set(words.map((word) => word.replace(/^\+|(?:[:~^]|@\{).*/gs, "")));
  return lines.flatMap((line): [string, string][] => {
    const [name = "", id = "", peeled] = line.split(" ");
    const spellings = [name, name.replace(/^refs\//, ""), name.replace(/^refs\/(?:heads|tags|remotes)\//, "")];
    const isNamed = spellings.some((one) => named.has(one)) || (all && /^refs\/(?:heads|tags)\//.test(name));
    return isNamed && (peeled || id) !== commit ? [[name, id]] : [];
  });
}

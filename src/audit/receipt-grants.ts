/** Holds the grants that a receipt rests on against the people's own signatures in it, and against an auditor's list. */
import type { Digest } from "../core/ids.ts";
import { fingerprint, unarmor } from "../core/signature/ssh.ts";
import { Statement, statementText, verifySigned } from "../core/signature/statement.ts";
import type { Command } from "../core/thread/command.ts";
import { parseCommands } from "../markdown/parse-commands.ts";
import { type AllowedSigner, insistOnListed } from "./allowed-signers.ts";
import { insist } from "./flaw.ts";
import type { Predicate } from "./receipt.ts";

type Giver = Predicate["authority"]["by"][number];

/** An approval or a waiver. */
export interface Grant {
  by: Giver;
  act: string;
  /** `digest` is null if it is the receipt's. Only a pull request's approval can have been carried over from another. */
  signed: { fingerprint: string; listed: boolean; revision: number; digest: Digest | null } | null;
}

export function weighGrants(predicate: Predicate, signers: AllowedSigner[] = []): Grant[] {
  const { authority, binding, merge, at } = predicate;
  const linesOf = ({ id, login }: Giver): AllowedSigner[] =>
    signers.filter(({ names }) => names.includes(login.toLowerCase()) || names.includes(String(id)));
  const signatures = predicate.signatures.map((one) => ({ ...one, ...check(one, predicate, linesOf(one.by)) }));

  const weigh = (by: Giver, act: string, fits: (command: Command) => boolean, carries: boolean): Grant => {
    const own = signatures.filter(
      (one) =>
        one.by.id === by.id &&
        one.session === binding.session &&
        one.revision <= binding.revision &&
        parseCommands(one.commands.join("\n")).some(fits),
    );
    const exact = own.findLast(({ digest }) => digest === binding.digest);
    const found = exact ?? (carries ? own.at(-1) : undefined);
    const lines = linesOf(by);
    insist(
      found || lines.every(({ after }) => Date.parse(at) < after),
      `it says that ${by.login} ${act}, who is on the list of signers, and has no signature of theirs for that. ` +
        'If they had no key yet, say so there with valid-after="YYYYMMDD"',
    );
    if (!found) return { by, act, signed: null };
    const { key, revision } = found;
    // The signature may have been filed under the same id and another login.
    insistOnListed(lines, by, key, found.time);
    const digest = exact ? null : found.digest;
    return { by, act, signed: { fingerprint: fingerprint(key), listed: lines.length > 0, revision, digest } };
  };
  const approvers = authority.basis === "approval" ? authority.by : [];
  return [
    ...approvers.map((by) => weigh(by, "approved it", ({ name }) => name === "approve", merge !== undefined)),
    ...authority.waived.map(({ by, obligation }) => {
      const fits = (one: Command): boolean => one.name === "waive" && one.obligation === obligation.toLowerCase();
      return weigh(by, `waived ${obligation}`, fits, false);
    }),
  ];
}

/** Every signature has to hold, also one that no approval rests on, such as that of an `/allow`. */
function check(
  { by, key, text, signature }: Predicate["signatures"][number],
  { repository, thread }: Predicate,
  listed: AllowedSigner[],
): Statement {
  const whose = `the signature of ${by.login}`;
  const statement = statementIn(text);
  insist(statement, `${whose} is not over the text of a signed approval`);
  const verified = verifySigned({ statement, signature: unarmor(signature) }, [key]);
  if ("fault" in verified) insist(false, `${whose} does not hold (${verified.fault})`);
  const here = statement.repository === repository.id && statement.thread === thread;
  insist(here, `${whose} is for another repository or thread`);
  insistOnListed(listed, by, key, statement.time);
  return statement;
}

function statementIn(text: string): Statement | null {
  const lines = text.split("\n").slice(1, -1);
  const gap = lines.indexOf("");
  const fields = lines.slice(0, gap).map((line) => {
    const [name = "", word = ""] = line.split(" ");
    return [name, word === "-" ? null : /^\d{1,15}$/.test(word) ? Number(word) : word];
  });
  const statement = Statement.safeParse({ ...Object.fromEntries(fields), commands: lines.slice(gap + 1) }).data;
  return statement && statementText(statement) === text ? statement : null;
}

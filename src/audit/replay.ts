import { canonicalJson } from "../core/digest.ts";
import type { EventOf } from "../core/ledger/events.ts";
import type { BuiltIn } from "../core/policy/built-in-risk.ts";
import type { Contract } from "../core/policy/contract.ts";
import { assess } from "../core/verdict/assess.ts";
import { decide, type Facts, LOGIC } from "../core/verdict/decide.ts";
import type { Verdict } from "../core/verdict/verdict.ts";
import type { Documents } from "./documents.ts";
import { insist } from "./flaw.ts";

/** Every logic that a release has recorded decisions under. */
const LOGICS: Record<number, (facts: Facts, builtIn: BuiltIn) => Verdict> = {
  [LOGIC]: (facts, builtIn) => decide(facts, assess(facts.action, facts.contract, facts, builtIn)),
};

/** Decides again from the recorded facts, and insists on the recorded verdict. */
export function replay({ facts, verdict, logic, builtIn }: EventOf<"decided">, documents: Documents): void {
  const judge = LOGICS[logic];
  insist(judge, `it was decided under logic ${logic}, which only a newer Countersign can replay`);
  const action = facts.digest && documents.action(facts.digest);
  const contract = documents.get<Contract>(facts.contract);
  const found = judge({ ...facts, action, contract }, documents.get<BuiltIn>(builtIn));
  if (meaningOf(found) === meaningOf(verdict)) return;
  const [recorded, replayed] = [verdict, found].map(
    ({ outcome, reasons }) => `${outcome} (${reasons.map(({ code }) => code).join(", ")})`,
  );
  insist(
    false,
    `it records ${recorded}, but its facts give ${replayed}${recorded === replayed ? " with other details" : ""}`,
  );
}

/** The order of reasons can follow the order of a policy's keys, which a document does not keep. */
function meaningOf({ outcome, reasons, shortfalls }: Verdict): string {
  return [outcome, ...reasons.map(canonicalJson).sort(), canonicalJson(shortfalls)].join();
}

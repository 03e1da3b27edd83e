import { expect, test } from "vitest";
import type { Outline } from "../../src/core/action/action.ts";
import type { Digest } from "../../src/core/ids.ts";
import type { EventOf } from "../../src/core/ledger/events.ts";
import type { LedgerEntry } from "../../src/core/ledger/ledger-entry.ts";
import { verifyText } from "../support/ledger.ts";
import { THREADS } from "./fixture.ts";
import { Forgery } from "./forge.ts";

const DEPLOY: Outline = { kind: "workflow_dispatch", name: "deploy.yml" };

const decision = (forgery: Forgery, thread: number): EventOf<"decided"> =>
  forgery.find(thread, "decided").at(-1)?.event as EventOf<"decided">;
const dispatched = (forgery: Forgery): Digest => decision(forgery, THREADS.dispatched).facts.digest as Digest;
const redaction = (digest: Digest, outline = DEPLOY): EventOf<"redacted"> => ({
  type: "redacted",
  digest,
  outline,
  proposals: [],
});

function redact(forgery: Forgery, digest: Digest, outline = DEPLOY): void {
  forgery.withheld.set(digest, outline);
  const last = forgery.entries.at(-1) as LedgerEntry;
  forgery.entries.push({ ...last, v: 2, proposal: `${last.repository}/redactions`, event: redaction(digest, outline) });
}

test("a withheld action's decisions are replayed from its outline, and counted apart", async () => {
  const forgery = new Forgery();
  const whole = await verifyText(forgery.text(), { key: forgery.key });
  redact(forgery, dispatched(forgery));
  const { counts } = await verifyText(forgery.text(), { key: forgery.key });
  const outlined = forgery.find(THREADS.dispatched, "decided").length;
  expect(counts).toEqual({ ...whole.counts, withheld: 1, outlined, decisions: whole.counts.decisions - outlined });
});

const ONLY_ARGUMENTS = "which only the arguments of a dispatch, command or tool call may be";

test.for<[string, (forgery: Forgery) => void, string]>([
  ["with no entry that records it", (it) => it.withheld.set(dispatched(it), DEPLOY), "no entry records its redaction"],
  [
    "with another outline than its entry's",
    (it) => {
      redact(it, dispatched(it));
      (it.entries.at(-1) as LedgerEntry).event = redaction(dispatched(it), { ...DEPLOY, name: "other.yml" });
    },
    "is not the one that its redaction records",
  ],
  [
    "behind a false verdict",
    (it) => {
      redact(it, dispatched(it));
      decision(it, THREADS.dispatched).facts.approvals = [];
    },
    "but its facts give",
  ],
  [
    "that is run after its redaction",
    (it) => it.insertBefore(it.find(THREADS.dispatched, "claimed")[0] as LedgerEntry, redaction(dispatched(it))),
    "it runs an action that had been redacted",
  ],
  [
    "that is a pull request's changes",
    (it) => redact(it, decision(it, THREADS.open).facts.digest as Digest),
    ONLY_ARGUMENTS,
  ],
  ["that is a contract", (it) => redact(it, decision(it, THREADS.dispatched).facts.contract), ONLY_ARGUMENTS],
  ["that is the built-in lists", (it) => redact(it, decision(it, THREADS.dispatched).builtIn), ONLY_ARGUMENTS],
])("a withheld document %s is refused", async ([, change, flaw]) => {
  const forgery = new Forgery();
  change(forgery);
  await expect(verifyText(forgery.text(), { key: forgery.key })).rejects.toThrow(flaw);
});

test("an export of version 1 withholds nothing", async () => {
  const forgery = new Forgery();
  redact(forgery, dispatched(forgery));
  await expect(verifyText(forgery.text(1), { key: forgery.key })).rejects.toThrow(
    "version 1 of the format does not allow",
  );
});

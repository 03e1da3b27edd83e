import { digest } from "../../dist/core/digest.js";
import { NOBODY } from "../../dist/core/policy/approver.js";
import { BUILT_IN, BUILT_IN_DIGEST } from "../../dist/core/policy/built-in-risk.js";
import { DEFAULT_POLICY } from "../../dist/core/policy/policy.js";
import { decide, LOGIC } from "../../dist/core/verdict/decide.js";
import { openStore } from "../../dist/store/database/open-store.js";
import { saveDocument } from "../../dist/store/ledger/documents.js";
import { openKeyFile } from "../../dist/store/ledger/key-file.js";
import { appendToLedger } from "../../dist/store/ledger/ledger.js";
import { saveRepository } from "../../dist/store/repositories.js";

const ENTRIES_EACH = 8;
const BATCH = 500;

const repository = { id: 1, installation: 1, owner: "acme", name: "app" };
const agent = { id: 2, login: "agent[bot]", bot: true };
const reviewer = { id: 3, login: "reviewer", bot: false };
const contract = { policy: DEFAULT_POLICY, objectives: [], amendments: [] };
const contractDigest = digest(contract);
const oid = (seed) => seed.toString(16).padStart(40, "0");

/** A pull request with an action of its own: four entries as it opens, and four as it is approved and merged. */
function proposal(number, now) {
  const subject = `${repository.id}/pull/${number}`;
  const changes = [0, 1, 2].map((index) => ({
    path: `src/part-${number}/file-${index}.ts`,
    before: { mode: "100644", oid: oid(8 * number + index) },
    after: { mode: "100644", oid: oid(8 * number + index + 3) },
  }));
  const action = { v: 1, kind: "pull_request", base: "refs/heads/main", changes };
  const binding = { digest: digest(action), session: `${subject}/1`, revision: 1 };
  const [head, commit, comment] = [oid(8 * number + 6), oid(8 * number + 7), `comment/${number}`];
  const decided = (approvals) => {
    const none = { obstacles: [], denials: [], owners: [], proofs: [], uses: {} };
    const known = { ...NOBODY, ...none, ...binding, governed: true, author: agent, agents: [agent], approvals, now };
    const verdict = decide({ ...known, action, contract });
    const facts = { ...known, contract: contractDigest };
    return { type: "decided", head, facts, verdict, logic: LOGIC, builtIn: BUILT_IN_DIGEST };
  };
  const rights = { role: "write", teams: [] };
  const landed = { method: "squash", commit, onto: head, tip: head };
  const opening = () => [
    { type: "governed", because: { kind: "author", agent } },
    { type: "session-started", session: binding.session, agent },
    { type: "revised", revision: 1, contract: contractDigest },
    decided([]),
  ];
  const closing = () => [
    { type: "approved", by: reviewer, comment, binding },
    decided([{ by: reviewer, comment, at: now, binding, explicit: true, waives: null, lost: [], rights }]),
    { type: "merged", by: agent, at: now, head, binding, authorized: true, required: true, ...landed },
    { type: "session-ended", session: binding.session, cause: "merged" },
  ];
  return { subject, action, binding, opening, closing };
}

/** Every proposal opens before any ends, which is the most that a verifier can be made to remember. */
export async function fillLedger(databaseUrl, entries) {
  const { db, close } = await openStore(databaseUrl);
  const key = await openKeyFile(db, { databaseUrl });
  const now = Date.now();
  await saveRepository(db, repository);
  await saveDocument(db, contractDigest, contract);
  await saveDocument(db, BUILT_IN_DIGEST, BUILT_IN);
  const count = entries / ENTRIES_EACH;
  for (const half of ["opening", "closing"]) {
    for (let first = 1; first <= count; first += BATCH) {
      await db.transaction().execute(async (transaction) => {
        for (let number = first; number < first + BATCH && number <= count; number++) {
          const { subject, action, binding, [half]: events } = proposal(number, now);
          await saveDocument(transaction, binding.digest, action);
          const batch = events().map((event) => ({ subject, event }));
          await appendToLedger(transaction, repository.id, batch, now, key);
        }
      });
    }
  }
  await close();
}

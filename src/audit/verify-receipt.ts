import type { KeyObject } from "node:crypto";
import { type Action, standInFor } from "../core/action/action.ts";
import type { PullRequestAction } from "../core/action/pull-request-action.ts";
import { digest } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { isSignedBy, keyToHex } from "../core/ledger/signing.ts";
import { printable } from "../core/printable.ts";
import { readJson } from "../core/read-json.ts";
import type { Clone } from "../git/clone.ts";
import { withObjects } from "../git/clone-objects.ts";
import type { AllowedSigner } from "./allowed-signers.ts";
import { checkLanded, type Finding } from "./check-merges.ts";
import { describeAction } from "./describe-event.ts";
import { Flaw, insist } from "./flaw.ts";
import { Envelope, PAYLOAD_TYPE, type Predicate, ReceiptStatement, signedBytes } from "./receipt.ts";
import { type Grant, weighGrants } from "./receipt-grants.ts";

export interface ReceiptOptions {
  key: KeyObject;
  clone?: Clone;
  signers?: AllowedSigner[];
}

export interface VerifiedReceipt {
  predicate: Predicate;
  /** A stand-in, if it was redacted. */
  action: Action;
  grants: Grant[];
  /** Null without a clone, and for a run. */
  landed: Landing | null;
}

/** `direct`: the commit's first parent is `onto`, so the clone shows where the base stood. */
type Landing = Finding & { direct: boolean };

/** Whether a file that starts like this is meant as a receipt, however it has been indented. */
export function startsLikeReceipt(start: string): boolean {
  return /^\s*\{\s*"(?:payload|payloadType|signatures|_type)"/.test(start);
}

/** Throws a `UserError` that says what does not hold. */
export async function verifyReceipt(text: string, { key, clone, signers }: ReceiptOptions): Promise<VerifiedReceipt> {
  try {
    const { subject, predicate } = readStatement(openEnvelope(text, key));
    const action = actionIn(predicate);
    const { merge, binding, repository, thread } = predicate;
    const [{ digest: named }] = subject;
    const isPull = action.kind === "pull_request";
    const fits = isPull ? merge && named.gitCommit === merge.commit : !merge && named.sha256 === binding.digest;
    insist(fits, "its subject is not what it says was merged or run");
    const place = `${repository.id}/${isPull ? "pull" : "execution"}/${thread}/`;
    insist(binding.session.startsWith(place), "its session is of another repository or thread");
    const grants = weighGrants(predicate, signers);
    const landed = clone && merge && isPull ? await findLanded(clone, merge, action) : null;
    return { predicate, action, grants, landed };
  } catch (error) {
    if (!(error instanceof Flaw)) throw error;
    throw new UserError(printable(`Refused the receipt: ${error.message}.`), { cause: error });
  }
}

/** Gives the payload, of which nothing is read before its signature holds. */
function openEnvelope(text: string, key: KeyObject): Buffer {
  const json = readJson(text);
  insist(json !== undefined, "it is not one whole JSON value, so it was cut short or added to");
  insist(!("_type" in Object(json)), "it is only the statement. Give the envelope that `countersign receipt` printed");
  const { data, error } = Envelope.safeParse(json);
  insist(data, `its field ${error?.issues[0]?.path.join(".")} is missing, or is not as DSSE requires`);
  const { payloadType, signatures } = data;
  insist(payloadType === PAYLOAD_TYPE, `its payloadType is not ${PAYLOAD_TYPE}`);
  insist(signatures.length > 0, "it has no signature");
  const payload = Buffer.from(data.payload, "base64");
  const message = signedBytes(payloadType, payload);
  if (signatures.some(({ sig }) => isSignedBy(key, message, Buffer.from(sig, "base64").toString("hex"))))
    return payload;
  const given = keyToHex(key);
  insist(
    signatures.some(({ keyid }) => !keyid || keyid === given),
    `it names the key ${signatures[0]?.keyid?.slice(0, 64)}, and the key that was given is ${given}. ` +
      "A receipt needs the key that was current when it was printed",
  );
  throw new Flaw("the App's signature does not match its content, so one of them was changed");
}

function readStatement(payload: Buffer) {
  const { data, error } = ReceiptStatement.safeParse(readJson(payload.toString()));
  const field = error?.issues[0]?.path.join(".") || "payload";
  insist(data, `it is signed, but its ${field} is not that of a receipt. A newer Countersign may read it`);
  return data;
}

function actionIn({ action, withheld, binding }: Predicate): Action {
  if (withheld && !action) return standInFor(withheld);
  insist(action && !withheld && digest(action) === binding.digest, "its action does not have the approved digest");
  return action as Action;
}

/** A receipt does not say where the base stood before a push that landed several pull requests. */
async function findLanded(
  clone: Clone,
  { commit, onto }: { commit: Oid; onto: Oid },
  action: PullRequestAction,
): Promise<Landing> {
  const found = await checkLanded(clone, { commit, onto, tip: onto, required: true }, action).catch((error: Error) => {
    throw error instanceof Flaw ? new Flaw(`${error.message}. For a layer of a stack, verify an export`) : error;
  });
  if (found.kind === "lacking") return { ...found, direct: false };
  const { parents } = await withObjects(clone.dir, ({ reader }) => reader.commit(commit));
  return { ...found, direct: parents[0] === onto };
}

/** What a receipt that passed has shown, and what it has not. */
export function describeReceipt(verified: VerifiedReceipt): string[] {
  const { predicate, action, grants } = verified;
  const { repository, thread, binding, authority, merge, run, repeat, withheld, at, ledger } = predicate;
  const approvers = `by ${authority.by.map(({ login }) => login).join(", ")}`;
  const basis = authority.basis === "approval" ? `an approval ${approvers}` : `a ${authority.basis} in the contract`;
  const went = merge
    ? `${merge.by?.login ?? "An unknown account"} merged it as ${merge.commit} (${merge.method})`
    : run === undefined
      ? `Its caller was told to go ahead${repeat === undefined ? "" : `, for use ${repeat} of its session`}`
      : `It was let through as run ${run}`;
  const findings = [
    withheld
      ? unproved("What its arguments were: they were redacted, and only their digest is left")
      : proved("The action in the receipt has that digest"),
    ...grants.map(describeGrant),
    ...describeLanded(verified),
    unproved(`That this satisfied the policy, with no denial standing. Verify an export, with --head ${ledger.hash}`),
    unproved(
      "That its authority was not found to have been withdrawn after this receipt was printed. A newer export shows that",
    ),
    unproved(
      `That the id ${repository.id} is ${repository.name}'s. Compare it with \`gh api repos/OWNER/REPO --jq .id\``,
    ),
  ];
  const list = (holds: boolean): string[] =>
    findings.filter((one) => one.holds === holds).map(({ text }) => `  ${text}`);
  return [
    `Verified a receipt for ${repository.name}#${thread}. The App's key signed this, as of ${at}:`,
    `  ${describeAction(action)}`,
    `  Digest ${binding.digest}, at revision ${binding.revision}`,
    `  Authorized by ${basis}${authority.selfApproved ? ", on their own work" : ""}`,
    `  ${went}, in ledger entry ${ledger.seq}`,
    ...(list(true).length > 0 ? ["Checked, without the App's word:", ...list(true)] : []),
    "Not proved by this receipt:",
    ...list(false),
  ].map(printable);
}

interface Claim {
  holds: boolean;
  text: string;
}

const proved = (text: string): Claim => ({ holds: true, text });
const unproved = (text: string): Claim => ({ holds: false, text });

function describeGrant({ by: { login }, act, signed }: Grant): Claim {
  if (!signed) return unproved(`That ${login} ${act}: there is no signature of theirs, so that is the App's word`);
  const { fingerprint, listed, digest: earlier, revision } = signed;
  if (!listed) {
    const doubt = `That the key ${fingerprint}, whose signature holds, is that of ${login}, who ${act}`;
    return unproved(`${doubt}. List them in --signers FILE to check`);
  }
  const how = `at revision ${revision}, with the key ${fingerprint} on your list`;
  if (earlier === null) return proved(`${login} ${act} ${how}`);
  return unproved(
    `That ${login} ${act} in this version. They signed the digest ${earlier} ${how}, and the App carried that over. ` +
      "An export with --git DIR checks that",
  );
}

function describeLanded({ predicate: { merge }, action, landed }: VerifiedReceipt): Claim[] {
  if (!merge) return [unproved("That this is what then ran, or how it ended")];
  if (!landed) return [unproved("What the commit holds. Add --git DIR to check")];
  if (landed.kind === "lacking") return [unproved("What the commit holds: the clone lacks the objects to tell")];
  const { base } = action as PullRequestAction;
  const what = landed.kind === "exact" ? "that change and nothing else" : "git's merge of that change, and no more";
  if (landed.direct)
    return [
      proved(`The commit in the clone lands ${what}`),
      unproved(`That ${base} holds that commit. Its log shows that`),
    ];
  return [
    ...(merge.onto === merge.commit ? [] : [proved(`From ${merge.onto} to the commit, the clone shows ${what}`)]),
    unproved(`That ${base} stood at ${merge.onto} before, and then held the commit. Its log shows that`),
  ];
}

import { exportLedger } from "../../audit/export-ledger.ts";
import { describeVerified, verifyLedger } from "../../audit/verify-ledger.ts";
import { UserError } from "../../core/errors.ts";
import type { Digest } from "../../core/ids.ts";
import { keyFromHex } from "../../core/ledger/signing.ts";
import { openClone } from "../../git/clone.ts";
import { openStoreForReading } from "../../store/database/open-for-commands.ts";
import { type KeySettings, keyFileOf } from "../../store/ledger/key-file.ts";
import { findRepository } from "../../store/repositories.ts";
import type { Story } from "../narrator.ts";

/** The last story, which is about the ledger that the others have left. */
export function proof(repo: string, settings: KeySettings): Story {
  return {
    title: "Anyone can verify that record offline",

    async play({ clone, outsider }, tell) {
      tell.step("An auditor gets an export, the public key and a clone, and notes the head on the latest check.");
      const text = await exportOf(repo, settings);
      const [pull] = await outsider.send<{ head: { sha: string } }[]>("GET", "/pulls?state=closed");
      const checks = await outsider.send("GET", `/commits/${pull?.head.sha}/check-runs?check_name=countersign`);
      const head = /Ledger head `(\w+)`/.exec(JSON.stringify(checks))?.[1] as Digest;
      const options = {
        key: keyFromHex(keyFileOf(settings).read().key),
        clone: await openClone(clone.dir),
        heads: [head],
      };
      tell.detail(`$ countersign verify ledger.jsonl --key countersign.pub --git app --head ${head.slice(0, 8)}…`);
      const verified = await verifyLedger([Buffer.from(text)], { ...options, note: (note) => tell.detail(note) });
      tell.detail(describeVerified(verified, true).join("\n"));

      tell.step("Someone changes one byte of it, to make an approval look like another account's.");
      const changed = text.replace(
        /(\d)(,"login":"reviewer"\},"comment":"[^"]*","type":"approved")/,
        (_, digit, rest) => `${(Number(digit) + 1) % 10}${rest}`,
      );
      const refusal = await verifyLedger([Buffer.from(changed)], options).catch((error: unknown) => error);
      if (!(refusal instanceof UserError)) throw new Error("The changed ledger should be refused", { cause: refusal });
      tell.detail(refusal.message);
    },
  };
}

async function exportOf(repo: string, settings: KeySettings): Promise<string> {
  const { db, close } = await openStoreForReading(settings.databaseUrl);
  try {
    let text = "";
    for await (const line of exportLedger(db, await findRepository(db, repo), keyFileOf(settings))) text += line;
    return text;
  } finally {
    await close();
  }
}

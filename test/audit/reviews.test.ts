import { expect, test } from "vitest";
import { verifyText } from "../support/ledger.ts";
import { Forgery } from "./forge.ts";

test("verify refuses a ledger that takes GitHub's own Approve for a line that names the digest", async () => {
  const forgery = new Forgery();
  for (const entry of forgery.entries)
    entry.event = JSON.parse(JSON.stringify(entry.event).replace(/"comment\/(\d+)"/g, '"review/$1/approved"'));

  await expect(verifyText(forgery.text(), { key: forgery.key })).rejects.toThrow("it takes a review by");
});

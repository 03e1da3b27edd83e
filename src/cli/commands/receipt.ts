import { Command, InvalidArgumentError } from "commander";
import { type Choice, makeReceipt } from "../../audit/make-receipt.ts";
import { parseNumber, REPOSITORY_HELP, withLedger } from "../database.ts";

export function receiptCommand(): Command {
  return new Command("receipt")
    .description("print a signed in-toto statement, in a DSSE envelope, that a merge or a run had authority")
    .argument("<OWNER/REPO>", REPOSITORY_HELP)
    .argument("<NUMBER>", "the pull request or issue; its merge is meant, or else its latest run", parseNumber)
    .option("--run <ID>", "this workflow run instead", parseNumber)
    .option("--digest <PREFIX>", "the latest use of this digest instead", parsePrefix)
    .action((name: string, number: number, choice: Choice) =>
      withLedger(name, async (db, repository, key) => {
        console.log(JSON.stringify(await makeReceipt(db, repository, number, key.read(), choice)));
      }),
    );
}

function parsePrefix(text: string): string {
  if (!/^[0-9a-f]{12,64}$/i.test(text)) throw new InvalidArgumentError("Give 12 to 64 hex digits.");
  return text.toLowerCase();
}

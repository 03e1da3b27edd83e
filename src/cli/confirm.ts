import { createInterface } from "node:readline";
import { UserError } from "../core/errors.ts";

/** Throws unless a person at the terminal agrees that something is created. */
export async function confirm(question: string): Promise<void> {
  if (!process.stdin.isTTY) throw new UserError("Nothing was created. To confirm without a terminal, add --yes.");
  const terminal = createInterface(process.stdin, process.stderr);
  const answer = await new Promise<string>((resolve) => {
    terminal.once("close", () => resolve("")).question(`${question} [y/N] `, resolve);
  });
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new UserError("Nothing was created.");
}

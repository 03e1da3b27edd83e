import { z } from "zod";
import type { RepositoryConnection } from "./connection.ts";

/** Creates a ruleset, and gives its id. */
export async function writeRuleset(github: RepositoryConnection, ruleset: object): Promise<number> {
  return (await github.rest("POST /repos/{owner}/{repo}/rulesets", ruleset, z.object({ id: z.number() }))).id;
}

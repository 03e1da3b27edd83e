import { z } from "zod";
import { unless } from "../core/errors.ts";
import type { RepositoryConnection } from "./connection.ts";
import { restAccount, text } from "./shapes.ts";

const MAX_PAGES = 10;

const issue = z.object({ number: z.number(), body: text, comments: z.number(), user: restAccount.nullable() });

export type OpenIssue = z.output<typeof issue>;

/** Oldest first. */
export async function readOpenIssuesBy(github: RepositoryConnection, login: string): Promise<OpenIssue[]> {
  const parameters = { creator: login, state: "open", direction: "asc" };
  const issues = await unless(
    [410],
    github.list("GET /repos/{owner}/{repo}/issues", parameters, z.array(issue), MAX_PAGES),
  );
  return (issues ?? []).filter(({ user }) => user?.login === login);
}

/** Null where the repository has issues turned off. */
export async function createIssue(github: RepositoryConnection, title: string, body: string): Promise<number | null> {
  return (
    (await unless([410], github.rest("POST /repos/{owner}/{repo}/issues", { title, body }, issue)))?.number ?? null
  );
}

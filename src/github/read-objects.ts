import { z } from "zod";
import type { Entry } from "../core/action/action.ts";
import { objectId } from "../core/action/tree.ts";
import { GitHubError } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";
import { QueryTooLarge } from "./graphql-errors.ts";

/** A tree's entries. A name holds one character for each of its bytes. */
export type Listing = [name: string, entry: Entry][];

export interface GitObjects {
  /** By the id that GitHub gives each tree. Nothing has shown yet that they are whole. */
  listings: Map<Oid, Listing>;
  /** The blobs that came whole. GraphQL cuts long text, and re-encodes what is not UTF-8. */
  texts: Buffer[];
}

const FIELDS = "{ oid ... on Tree { entries { nameRaw mode oid } } ... on Blob { text } }";

/** What GitHub answers when it gives up on a query. */
const TIMED_OUT = [502, 504];

const gitObject = z.object({
  oid: Oid,
  entries: z.array(z.object({ nameRaw: z.string(), mode: z.number(), oid: Oid })).optional(),
  text: z.string().nullish(),
});

/** These fields of what each expression names, or null, in one request. One that is too much for GitHub is halved. */
export async function queryObjects<T>(
  github: RepositoryConnection,
  expressions: string[],
  fields: string,
  schema: z.ZodType<T>,
): Promise<(T | null)[]> {
  try {
    return await queryAtOnce(github, expressions, fields, schema);
  } catch (error) {
    const tooMuch =
      error instanceof QueryTooLarge || (error instanceof GitHubError && TIMED_OUT.includes(error.status));
    if (!tooMuch || expressions.length < 2) throw error;
    const half = Math.ceil(expressions.length / 2);
    const first = await queryObjects(github, expressions.slice(0, half), fields, schema);
    return [...first, ...(await queryObjects(github, expressions.slice(half), fields, schema))];
  }
}

async function queryAtOnce<T>(
  github: RepositoryConnection,
  expressions: string[],
  fields: string,
  schema: z.ZodType<T>,
): Promise<(T | null)[]> {
  const found = await github.query(
    expressions.map((_, index) => `o${index}: object(expression: $e${index}) ${fields}`).join("\n"),
    Object.fromEntries(expressions.map((expression, index) => [`e${index}: String!`, expression])),
    z.record(z.string(), schema.nullable()),
  );
  return expressions.map((_, index) => found[`o${index}`] ?? null);
}

/** Trees and blobs in one request, each named by its id or as `<commit>:<path>`. What does not exist is left out. */
export async function readObjects(github: RepositoryConnection, expressions: string[]): Promise<GitObjects> {
  const found = await queryObjects(github, expressions, FIELDS, gitObject);
  const objects: GitObjects = { listings: new Map(), texts: [] };
  for (const { oid, entries, text } of found.filter((object) => object !== null)) {
    const bytes = Buffer.from(text ?? "");
    if (entries) objects.listings.set(oid, entries.map(toEntry));
    else if (objectId("blob", bytes) === oid) objects.texts.push(bytes);
  }
  return objects;
}

function toEntry({ nameRaw, mode, oid }: { nameRaw: string; mode: number; oid: Oid }): Listing[number] {
  return [Buffer.from(nameRaw, "base64").toString("latin1"), { mode: mode.toString(8), oid }];
}

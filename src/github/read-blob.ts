import { z } from "zod";
import { objectId } from "../core/action/tree.ts";
import { GitHubError } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";
import { queryObjects } from "./read-objects.ts";

export type BlobReading = Buffer | "missing" | "not-a-file" | "too-large";

const schema = z.object({
  object: z.object({ oid: Oid, byteSize: z.number().optional(), text: z.string().nullish() }).nullable(),
});

/** The exact bytes of a blob, named by its id or as `<commit>:<path>`. */
export async function readBlob(
  github: RepositoryConnection,
  expression: string,
  maxBytes: number,
): Promise<BlobReading> {
  const { object } = await github.query(
    "object(expression: $expression) { oid ... on Blob { byteSize text } }",
    { "expression: String!": expression },
    schema,
  );
  if (object === null) return "missing";
  if (object.byteSize === undefined) return "not-a-file";
  if (object.byteSize > maxBytes) return "too-large";
  // GraphQL cuts long text and re-encodes what is not UTF-8. The id tells whether it did.
  const text = Buffer.from(object.text ?? "");
  if (objectId("blob", text) === object.oid) return text;
  const { content } = await github.rest(
    "GET /repos/{owner}/{repo}/git/blobs/{file_sha}",
    { file_sha: object.oid },
    z.object({ content: z.string() }),
  );
  const bytes = Buffer.from(content, "base64");
  if (objectId("blob", bytes) !== object.oid) throw new GitHubError(`GitHub sent other bytes than blob ${object.oid}`);
  return bytes;
}

/** The id of what each `<commit>:<path>` names, or null, in one request. */
export async function readObjectIds(github: RepositoryConnection, expressions: string[]): Promise<(Oid | null)[]> {
  const found = await queryObjects(github, expressions, "{ oid }", z.object({ oid: Oid }));
  return found.map((object) => object?.oid ?? null);
}

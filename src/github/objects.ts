import { z } from "zod";
import { inTurns } from "../changes/turns.ts";
import { isWorkflow, type Source } from "../core/action/gate-steps.ts";
import type { Entry } from "../core/action/pull-request-action.ts";
import { objectId } from "../core/action/tree.ts";
import { GitHubError, unless } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import { inBatches } from "../core/lists.ts";
import { atOnce, mapEach, type Steps } from "../core/steps.ts";
import type { RepositoryConnection } from "./connection.ts";
import { QueryTooLarge } from "./errors.ts";
import { nodes, oidOf } from "./shapes.ts";

/** A tree's entries. A name holds one character for each of its bytes. */
export type Listing = [name: string, entry: Entry][];

export interface GitObjects {
  /** By the id that GitHub gives each tree. Nothing has shown yet that they are whole. */
  listings: Map<Oid, Listing>;
  /** The blobs that came whole. GraphQL cuts long text, and re-encodes what is not UTF-8. */
  texts: Buffer[];
}

const ENTRIES = "... on Tree { entries { nameRaw mode oid } }";
const TEXT = "... on Blob { text }";

/** Whether GitHub refused a query as too much, or gave up on it. */
export function isTooMuch(error: unknown): boolean {
  return error instanceof QueryTooLarge || (error instanceof GitHubError && [502, 504].includes(error.status));
}

const gitObject = z.object({
  oid: Oid,
  entries: z.array(z.object({ nameRaw: z.string(), mode: z.number(), oid: Oid })).optional(),
  text: z.string().nullish(),
});
type Found = z.output<typeof gitObject> | null;

/** These fields of what each expression names, or null, in one request. One that is too much for GitHub is halved. */
export async function queryObjects<T>(
  github: RepositoryConnection,
  expressions: string[],
  fields: string | ((expression: string) => string),
  schema: z.ZodType<T>,
): Promise<(T | null)[]> {
  const select = typeof fields === "string" ? () => fields : fields;
  try {
    const found = await github.query(
      expressions.map((one, index) => `o${index}: object(expression: $e${index}) ${select(one)}`).join("\n"),
      variablesOf(expressions),
      z.record(z.string(), schema.nullable()),
    );
    return expressions.map((_, index) => found[`o${index}`] ?? null);
  } catch (error) {
    if (!isTooMuch(error) || expressions.length < 2) throw error;
    const half = Math.ceil(expressions.length / 2);
    const first = await queryObjects(github, expressions.slice(0, half), fields, schema);
    return [...first, ...(await queryObjects(github, expressions.slice(half), fields, schema))];
  }
}

/** Trees and blobs in one request, each named by its id or as `<commit>:<path>`. What does not exist is left out. */
export async function readObjects(github: RepositoryConnection, expressions: string[]): Promise<GitObjects> {
  return inTurns(toObjects(await queryObjects(github, expressions, `{ oid ${ENTRIES} ${TEXT} }`, gitObject)));
}

/** What may be of use, each as an id or as `<commit or tree>:<path>`. */
export interface Guesses {
  /** To be listed. */
  folders?: string[];
  /** Only the id of each is wanted. */
  ids?: string[];
  texts?: string[];
}

export interface Guessed extends GitObjects {
  /** The id of each, or undefined if there is no such object. */
  ids: Map<string, Oid | undefined>;
}

/** The guesses, in one request. A fault gives none. */
export async function readGuesses(github: RepositoryConnection, guesses: Guesses): Promise<Guessed> {
  const fields = fieldsOf(guesses);
  const expressions = [...fields.keys()];
  if (expressions.length === 0) return atOnce(toGuessed([], []));
  const reading = queryObjects(github, expressions, (one) => fields.get(one) as string, gitObject);
  return inTurns(toGuessed(expressions, (await unless([0, 404, 422, 500, 502, 504], reading)) ?? []));
}

/** Fields of the repository that go along with another query, and cost no request of their own. */
export interface Rider {
  fields: string;
  variables: Record<string, string>;
  take(reply: Record<string, unknown>): void;
}

export function riderFor(guesses: Guesses, take: (found: Guessed) => void): Rider {
  const fields = [...fieldsOf(guesses)];
  const expressions = fields.map(([expression]) => expression);
  const answer = (value: unknown): Found => gitObject.safeParse(value).data ?? null;
  return {
    fields: fields.map(([, wanted], index) => `hint${index}: object(expression: $e${index}) ${wanted}`).join("\n"),
    variables: variablesOf(expressions),
    take(reply) {
      const found = expressions.map((_, index) => answer(reply[`hint${index}`]));
      take(atOnce(toGuessed(expressions, found)));
    },
  };
}

function fieldsOf({ folders = [], ids = [], texts = [] }: Guesses): Map<string, string> {
  return new Map([
    ...ids.map((one) => [one, "{ oid }"] as const),
    ...texts.map((one) => [one, `{ oid ${TEXT} }`] as const),
    ...folders.map((one) => [one, `{ oid ${ENTRIES} }`] as const),
  ]);
}

function variablesOf(expressions: string[]): Record<string, string> {
  return Object.fromEntries(expressions.map((expression, index) => [`e${index}: String!`, expression]));
}

function* toGuessed(expressions: string[], found: Found[]): Steps<Guessed> {
  return {
    ...(yield* toObjects(found)),
    ids: new Map(found.map((object, index) => [expressions[index] as string, object?.oid])),
  };
}

function* toObjects(found: Found[]): Steps<GitObjects> {
  const objects: GitObjects = { listings: new Map(), texts: [] };
  for (const { oid, entries, text } of found.filter((object) => object !== null)) {
    const bytes = Buffer.from(text ?? "");
    if (entries) objects.listings.set(oid, yield* mapEach(entries, toEntry));
    else if (objectId("blob", bytes) === oid) objects.texts.push(bytes);
  }
  return objects;
}

function toEntry({ nameRaw, mode, oid }: { nameRaw: string; mode: number; oid: Oid }): Listing[number] {
  return [Buffer.from(nameRaw, "base64").toString("latin1"), { mode: mode.toString(8), oid }];
}

export type BlobReading = Buffer | "missing" | "not-a-file" | "too-large";

const blobReply = z.object({
  object: z.object({ oid: Oid, byteSize: z.number().optional(), text: z.string().nullish() }).nullable(),
});

/** The exact bytes of a blob, named by its id or as `<commit>:<path>`. */
export async function readBlob(
  github: RepositoryConnection,
  expression: string,
  maxBytes: number,
): Promise<BlobReading> {
  const fields = "object(expression: $expression) { oid ... on Blob { byteSize text } }";
  const { object } = await github.query(fields, { "expression: String!": expression }, blobReply);
  if (object === null) return "missing";
  if (object.byteSize === undefined) return "not-a-file";
  if (object.byteSize > maxBytes) return "too-large";
  // GraphQL cuts long text and re-encodes what is not UTF-8. The id tells whether it did.
  const text = Buffer.from(object.text ?? "");
  if (objectId("blob", text) === object.oid) return text;
  const route = "GET /repos/{owner}/{repo}/git/blobs/{file_sha}";
  const { content } = await github.rest(route, { file_sha: object.oid }, z.object({ content: z.string() }));
  const bytes = Buffer.from(content, "base64");
  if (objectId("blob", bytes) !== object.oid) throw new GitHubError(`GitHub sent other bytes than blob ${object.oid}`);
  return bytes;
}

/** The id of what each `<commit>:<path>` names, or null, in one request. */
export function readObjectIds(github: RepositoryConnection, expressions: string[]): Promise<(Oid | null)[]> {
  return queryObjects(github, expressions, "{ oid }", oidOf);
}

const A_REQUEST = 100;
const STEP_FIELDS = "{ ... on Commit { tree { oid } parents(first: 2) { nodes { tree { oid } } } } }";

const withTree = z.object({ tree: z.object({ oid: Oid }) });
const commitStep = withTree.extend({ parents: nodes(withTree) });

/** For each of these commits but the merges, its parent's tree and its own. */
export async function readCommitSteps(github: RepositoryConnection, ids: Oid[]): Promise<Map<Oid, [Oid | null, Oid]>> {
  const steps = new Map<Oid, [Oid | null, Oid]>();
  for (const some of inBatches(ids, A_REQUEST)) {
    const found = await queryObjects(github, some, STEP_FIELDS, commitStep);
    for (const [index, id] of some.entries()) {
      const one = found[index];
      if (!one) throw new GitHubError(`GitHub did not give the commit ${id}`);
      if (one.parents.length < 2) steps.set(id, [one.parents[0]?.tree.oid ?? null, one.tree.oid]);
    }
  }
  return steps;
}

const WHOLE_TEXT = "{ ... on Blob { text isTruncated } }";

/** What is at a path. It has no text unless GraphQL gives all of that. */
export interface FileText {
  text: string | null;
}

const blobText = z
  .object({ text: z.string().nullish(), isTruncated: z.boolean().optional() })
  .transform(({ text = null, isTruncated }): FileText => ({ text: isTruncated ? null : text }));
const sourceFiles = z.object({ yml: blobText.nullish(), yaml: blobText.nullish() }).nullable();

/** The text of each workflow or action, in one request. Null for one that is missing, or that the App may not read. */
export async function readSources(github: RepositoryConnection, sources: Source[]): Promise<(FileText | null)[]> {
  const variables: Record<string, string> = {};
  const fields = sources.map((source, index) => {
    const { repository, revision, path } = source;
    const [owner = "", name = ""] = repository.split("/");
    const files = isWorkflow(source)
      ? { yml: path }
      : { yml: `${path && `${path}/`}action.yml`, yaml: `${path && `${path}/`}action.yaml` };
    Object.assign(variables, { [`owner${index}`]: owner, [`name${index}`]: name });
    const objects = Object.entries(files).map(([alias, file]) => {
      variables[`${alias}${index}`] = `${revision}:${file}`;
      return `${alias}: object(expression: $${alias}${index}) ${WHOLE_TEXT}`;
    });
    // An error in the run's own repository is a fault to be tried again, and no sign that the file is missing.
    const own = repository === `${github.repository.owner}/${github.repository.name}`;
    const alias = `${own ? "own" : "hint"}${index}`;
    return { alias, text: `${alias}: repository(owner: $owner${index}, name: $name${index}) { ${objects.join(" ")} }` };
  });
  const declared = Object.keys(variables).map((name) => `$${name}: String!`);
  const query = `query(${declared.join(", ")}) { ${fields.map(({ text }) => text).join("\n")} }`;
  const reply = await github.graphql(query, variables, z.record(z.string(), sourceFiles));
  return fields.map(({ alias }) => reply[alias]?.yml ?? reply[alias]?.yaml ?? null);
}

const MAX_TEXT = 512 * 1024;

/**
 * Each workflow's text at the commit. A pull request also runs those that only its base has, so failing that the default
 * branch's. Null for one that does not come whole, and for those past what is worth parsing in one pass.
 */
export async function readWorkflowTexts(
  github: RepositoryConnection,
  commit: Oid,
  paths: string[],
): Promise<(string | null)[]> {
  if (paths.length === 0) return [];
  const expressions = paths.flatMap((path) => [`${commit}:${path}`, `HEAD:${path}`]);
  const blobs = await queryObjects(github, expressions, WHOLE_TEXT, blobText);
  let length = 0;
  return paths.map((_, index) => {
    const { text } = blobs[2 * index] ?? blobs[2 * index + 1] ?? { text: "" };
    length += text?.length ?? 0;
    return length < MAX_TEXT ? text : null;
  });
}

const target = z.object({ __typename: z.string(), oid: Oid });
const refReply = z.object({ target: target.extend({ target: target.optional() }) }).nullable();
const TARGET = "target { __typename oid ... on Tag { target { __typename oid } } }";

/** The branches and tags that a name could mean, each with its commit. */
export async function resolveRef(github: RepositoryConnection, name: string): Promise<{ ref: string; commit: Oid }[]> {
  const refs = /^refs\/(heads|tags)\//.test(name) ? [name] : [`refs/heads/${name}`, `refs/tags/${name}`];
  const reply = await github.query(
    refs.map((_, index) => `r${index}: ref(qualifiedName: $r${index}) { ${TARGET} }`).join("\n"),
    Object.fromEntries(refs.map((ref, index) => [`r${index}: String!`, ref])),
    z.record(z.string(), refReply),
  );
  return refs.flatMap((ref, index) => {
    const tip = reply[`r${index}`]?.target;
    const peeled = tip?.target ?? tip;
    return peeled?.__typename === "Commit" ? [{ ref, commit: peeled.oid }] : [];
  });
}

export async function hasCommit(github: RepositoryConnection, commit: Oid): Promise<boolean> {
  const fields = "maybeObject: object(oid: $oid) { __typename oid }";
  const schema = z.object({ maybeObject: target.nullable() });
  const { maybeObject } = await github.query(fields, { "oid: GitObjectID!": commit }, schema);
  return maybeObject?.__typename === "Commit";
}

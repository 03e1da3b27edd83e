import {
  buildSchema,
  type DocumentNode,
  execute,
  GraphQLError,
  OverlappingFieldsCanBeMergedRule,
  parse,
  specifiedRules,
  validate,
} from "graphql";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { HttpError } from "../http-error.ts";
import type { ApiRequest, Reply } from "../rest/call.ts";
import type { World } from "../world.ts";
import { mutationRoot } from "./mutation-root.ts";
import { QueryError } from "./query-error.ts";
import { queryRoot } from "./query-root.ts";
import { SCHEMA } from "./schema.ts";

const Body = z.object({
  query: z.string(),
  variables: z.record(z.string(), z.unknown()).nullish(),
  operationName: z.string().nullish(),
});

const schema = buildSchema(SCHEMA);
// GitHub lets `state` be asked of an issue and of a pull request under one name, though the types differ. gh does so.
const RULES = specifiedRules.filter((rule) => rule !== OverlappingFieldsCanBeMergedRule);
const documents = new LRUCache<string, DocumentNode>({ max: 200 });

/** Like GitHub, answers 200 to any query that it can read, with `errors` beside whatever `data` there is. */
export async function answerGraphql(world: World, request: ApiRequest): Promise<Reply> {
  if (!request.caller || request.caller.credential === "jwt") throw new HttpError(401, "Requires authentication");
  const body = Body.safeParse(request.body).data;
  if (!body) return { status: 200, body: { errors: [{ message: "The body needs a `query` string." }] } };
  const document = documents.get(body.query) ?? compile(body.query);
  if (!("kind" in document)) return { status: 200, body: { errors: document.map(formatError) } };
  const { data, errors } = await execute({
    schema,
    document,
    rootValue: { ...queryRoot(world, request.caller), ...mutationRoot(world, request.caller) },
    contextValue: request.caller,
    variableValues: body.variables,
    operationName: body.operationName,
  });
  return { status: 200, body: { data, errors: errors?.map(formatError) } };
}

function compile(query: string): DocumentNode | readonly GraphQLError[] {
  try {
    const document = parse(query);
    const errors = validate(schema, document, RULES);
    if (errors.length > 0) return errors;
    documents.set(query, document);
    return document;
  } catch (error) {
    if (error instanceof GraphQLError) return [error];
    throw error;
  }
}

function formatError({ originalError, path, locations, message }: GraphQLError): object {
  const cause = originalError instanceof HttpError ? originalError.errors?.[0]?.message : undefined;
  return { type: typeOf(originalError), path, locations, message: cause ?? message };
}

function typeOf(error: Error | undefined): string | undefined {
  if (error instanceof HttpError) return error.status === 403 ? "FORBIDDEN" : "UNPROCESSABLE";
  return error instanceof QueryError ? error.type : undefined;
}

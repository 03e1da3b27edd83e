import { z } from "zod";
import { type Account, Oid } from "../core/ids.ts";

/** Milliseconds since 1970. */
export const timestamp = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text));

/** Text that people wrote. JSON can carry a lone surrogate, which no digest can. */
export const text = z
  .string()
  .nullish()
  .transform((value) => (value ?? "").toWellFormed());

/** A git object of which only the id was asked for. */
export const oidOf = z.object({ oid: Oid }).transform(({ oid }) => oid);
export const maybeOid = oidOf.nullable();

export const restAccount = z
  .object({ id: z.number(), login: z.string(), type: z.string().optional() })
  .transform(({ id, login, type }): Account => ({ id, login, bot: type === "Bot" || login.endsWith("[bot]") }));

export const ACTOR = "__typename login ... on User { databaseId } ... on Bot { databaseId }";

/** Null for a deleted account, and for actors that cannot sign in, such as an import's placeholders. */
export const graphqlAccount = z
  .object({ __typename: z.string(), login: z.string(), databaseId: z.number().nullish() })
  .nullable()
  .transform((actor): Account | null => {
    if (!actor?.databaseId) return null;
    const bot = actor.__typename === "Bot";
    return { id: actor.databaseId, login: bot ? `${actor.login}[bot]` : actor.login, bot };
  });

/** A list that comes as one field of an object. */
export function listIn<T>(field: string, item: z.ZodType<T>): z.ZodType<T[]> {
  return z.object({ [field]: z.array(item) }).transform((reply) => reply[field] as T[]);
}

export const nodes = <T>(node: z.ZodType<T>): z.ZodType<T[]> => listIn("nodes", node);

export const PAGE_INFO = "pageInfo { hasNextPage endCursor }";

export interface Page<T> {
  nodes: T[];
  next: string | null;
}

const nextCursor = z
  .object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() })
  .transform(({ hasNextPage, endCursor }) => (hasNextPage ? endCursor : null));

export const page = <T>(node: z.ZodType<T>): z.ZodType<Page<T>> =>
  z.object({ nodes: z.array(node), pageInfo: nextCursor }).transform(({ nodes, pageInfo: next }) => ({ nodes, next }));

/** A run's inputs. GitHub sends a boolean as a string or as itself, depending on where. */
export const receivedInputs = z
  .record(z.string().max(200), z.union([z.string(), z.boolean(), z.number()]).nullable())
  .nullish()
  .transform((inputs) =>
    Object.entries(inputs ?? {}).map(([name, value]): [string, string] => [name, String(value ?? "")]),
  )
  .refine((inputs) => inputs.flat().every((one) => one.isWellFormed()), "an input holds a lone surrogate");

export const REOPENED =
  "reopened: timelineItems(last: 1, itemTypes: [REOPENED_EVENT]) { nodes { ... on ReopenedEvent { id } } }";

export const lastEventId = nodes(z.object({ id: z.string() })).transform((list) => list[0]?.id ?? null);

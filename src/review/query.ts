import type { Octokit } from "@octokit/rest";
import type { z } from "zod";
import { Outage } from "../client/errors.ts";
import { UserError } from "../core/errors.ts";
import { printable } from "../core/printable.ts";

export interface Answer<T> {
  data: T;
  /** What GitHub left out. */
  errors: { message: string; path?: (string | number)[] }[];
}

/** For a query whose nodes can fail one by one. */
export async function queryInPart<T>(
  octokit: Octokit,
  text: string,
  variables: Record<string, unknown>,
  shape: z.ZodType<T>,
): Promise<Answer<T>> {
  const { data, errors }: Answer<unknown> = await octokit.graphql(text, variables).then(
    (data) => ({ data, errors: [] }),
    (error: Error & Answer<unknown>) => (error.name === "GraphqlResponseError" ? error : Promise.reject(error)),
  );
  const read = shape.safeParse(data);
  if (read.success) return { data: read.data, errors };
  throw errors[0] ? refusal(errors[0]) : new Outage("GitHub's answer to a query cannot be read.");
}

export async function query<T>(...question: Parameters<typeof queryInPart<T>>): Promise<T> {
  const { data, errors } = await queryInPart(...question);
  if (errors[0]) throw refusal(errors[0]);
  return data;
}

export function refusal({ message }: { message: string }): UserError {
  return new UserError(`GitHub said: ${printable(String(message))}`);
}

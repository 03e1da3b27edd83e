import type { Octokit } from "@octokit/core";
import { z } from "zod";
import { GitHubError, unless } from "../core/errors.ts";
import { TIMEOUT } from "../core/github-site.ts";
import type { Repository } from "../core/repository.ts";
import { dataOf, fromOctokit, graphqlLimit, graphqlReply, type Headers, type Sending } from "./errors.ts";
import type { Page } from "./shapes.ts";
import { textOf } from "./transport.ts";

export const API_VERSION = "2022-11-28";
const GRAPHQL = "POST /graphql";
export const EVERY_PAGE = Number.POSITIVE_INFINITY;

export interface Reply<T> {
  data: T;
  headers: Headers;
  /** When GitHub answered, by its own clock. */
  at: number;
}

/** Is asked before every request, and may refuse it. It is given the headers of the answer, if there was one. */
export interface Meter {
  before(sending: Sending): Promise<void>;
  after(sending: Sending, headers: Headers): void;
  refused(sending: Sending, error: GitHubError): void;
}

function sendingOf(route: string, { query }: { query?: string }): Sending {
  const resource = route === GRAPHQL ? "graphql" : "core";
  const write = resource === "graphql" ? Boolean(query?.startsWith("mutation")) : !route.startsWith("GET ");
  const comment = write && (resource === "graphql" || route.includes("/issues"));
  const creations = comment ? (query?.match(/\badd(Comment|Reaction)\(/g) ?? route.match(/^POST \/repos/)) : null;
  return { resource, write, comment, content: creations?.length ?? 0 };
}

/** Requests whose answers are checked against a schema, so that a broken answer is never read as an empty one. */
export class Connection {
  constructor(
    protected readonly octokit: Pick<Octokit, "request">,
    private readonly defaults: object = {},
    protected readonly meter?: Meter,
  ) {}

  async send<T>(route: string, parameters: object, schema: z.ZodType<T>): Promise<Reply<T>> {
    const sending = sendingOf(route, parameters);
    await this.meter?.before(sending);
    let body: unknown;
    let headers: Headers;
    // The timer of `AbortSignal.timeout` cannot be cleared.
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(new Error(`No answer within ${TIMEOUT / 1000} s`)), TIMEOUT).unref();
    try {
      const response = await this.octokit.request(route, {
        ...(route.includes("{owner}") && this.defaults),
        ...parameters,
        headers: { "x-github-api-version": API_VERSION },
        // Octokit's own reader turns a body that broke off into an empty string.
        request: { signal: patience.signal, parseSuccessResponseBody: false },
      });
      headers = response.headers;
      body = JSON.parse((await textOf(response.data)) || "null");
    } catch (error) {
      this.meter?.after(sending, (error as { response?: { headers: Headers } }).response?.headers ?? {});
      const refusal = fromOctokit(route, error, sending);
      this.meter?.refused(sending, refusal);
      throw refusal;
    } finally {
      clearTimeout(timer);
    }
    this.meter?.after(sending, headers);
    return { data: expectShape(schema, body, route), headers, at: Date.parse(String(headers.date)) || Date.now() };
  }

  async rest<T>(route: string, parameters: object, schema: z.ZodType<T>): Promise<T> {
    return (await this.send(route, parameters, schema)).data;
  }

  /** Null if GitHub answers 404. */
  find<T>(route: string, parameters: object, schema: z.ZodType<T>): Promise<T | null> {
    return unless([404], this.rest(route, parameters, schema));
  }

  /** A list by its `Link` headers: so many pages, or for a test, none past the first item that fails it. */
  async list<T>(
    route: string,
    parameters: object,
    schema: z.ZodType<T[]>,
    limit: number | ((item: T) => boolean),
  ): Promise<T[]> {
    const [maxPages, wanted] = typeof limit === "number" ? [limit, () => true] : [EVERY_PAGE, limit];
    const items: T[] = [];
    let cursor = {};
    for (let page = 0; page < maxPages; page++) {
      const { data, headers } = await this.send(route, { per_page: 100, ...parameters, ...cursor }, schema);
      items.push(...data.filter(wanted));
      const next = nextPage(headers);
      if (!next || !data.every(wanted)) break;
      cursor = Object.fromEntries(next);
    }
    return items;
  }

  /** Partial data is an error, except where `dataOf` says. */
  async graphql<T>(query: string, variables: object, schema: z.ZodType<T>): Promise<T> {
    // GitHub Enterprise Server has GraphQL beside its REST root, where github.com and GHE.com have it under theirs.
    // Changing `baseUrl` instead would also move the request for a token.
    const url = `${this.octokit.request.endpoint.DEFAULTS.baseUrl.replace(/\/v3\/?$/, "")}/graphql`;
    const { data: reply, headers } = await this.send(GRAPHQL, { url, query, variables }, graphqlReply);
    const sending = sendingOf(GRAPHQL, { query });
    const refusal = graphqlLimit(reply, headers, sending);
    if (!refusal) return expectShape(schema, dataOf(reply), "a GraphQL query");
    this.meter?.refused(sending, refusal);
    throw refusal;
  }
}

const withRepository = z.looseObject({ repository: z.looseObject({ databaseId: z.number() }) });

/** A connection whose routes and queries are about one repository. */
export class RepositoryConnection extends Connection {
  readonly repository: Repository;

  constructor(octokit: Pick<Octokit, "request">, repository: Repository, meter?: Meter) {
    super(octokit, { owner: repository.owner, repo: repository.name }, meter);
    this.repository = repository;
  }

  /** A connection to another repository of the same owner. */
  beside(id: number, name: string): RepositoryConnection {
    return new RepositoryConnection(this.octokit, { ...this.repository, id, name }, this.meter);
  }

  /**
   * Selects `fields` of the repository, and `roots` beside it, into one object. `variables` maps each variable's
   * declaration, such as `n: Int!`, to its value.
   */
  async query<T>(fields: string, variables: Record<string, unknown>, schema: z.ZodType<T>, roots = ""): Promise<T> {
    const { id, owner, name } = this.repository;
    const all = Object.entries({ "owner: String!": owner, "name: String!": name, ...variables });
    const { repository, ...others } = await this.graphql(
      `query(${all.map(([declared]) => `$${declared}`).join(", ")}) {
        repository(owner: $owner, name: $name) { databaseId ${fields} } ${roots}
      }`,
      Object.fromEntries(all.map(([declared, value]) => [declared.split(":")[0], value])),
      withRepository,
    );
    const { databaseId, ...selected } = repository;
    if (databaseId !== id) throw new GitHubError("The repository's name now belongs to another repository");
    return expectShape(schema, { ...selected, ...others }, "a GraphQL query");
  }

  /** Repeats a query that uses `$after`, for as long as `listOf` finds a next page. Gives the last answer too. */
  async queryPages<T, Node>(
    fields: string,
    variables: Record<string, unknown>,
    schema: z.ZodType<T>,
    listOf: (reply: T) => Page<Node> | undefined,
    roots?: string,
  ): Promise<[nodes: Node[], last: T]> {
    const nodes: Node[] = [];
    for (let after: string | null = null; ; ) {
      const reply: T = await this.query(fields, { ...variables, "after: String": after }, schema, roots);
      nodes.push(...(listOf(reply)?.nodes ?? []));
      after = listOf(reply)?.next ?? null;
      if (after === null) return [nodes, reply];
    }
  }
}

/** The parameters of the page that follows an answer, if one does. */
export function nextPage({ link }: Headers): URLSearchParams | null {
  const next = /<([^>]+)>; rel="next"/.exec(String(link))?.[1];
  return next ? new URL(next).searchParams : null;
}

export function expectShape<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const parsed = schema.safeParse(value);
  if (!parsed.success)
    throw new GitHubError(`GitHub's answer to ${what} had an unexpected shape`, 0, null, parsed.error);
  return parsed.data;
}

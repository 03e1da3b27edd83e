import { readFileSync } from "node:fs";
import { Ajv, type ValidateFunction } from "ajv";
import ajvFormats from "ajv-formats";
import { buildClientSchema, type GraphQLSchema, parse, validate } from "graphql";
import type { Exchange, Sandbox } from "../../src/sandbox/start-sandbox.ts";

// biome-ignore lint/suspicious/noExplicitAny: the published descriptions are walked as plain JSON
type Json = any;
type ApiExchange = Exclude<Exchange, { kind: "webhook" }>;

/** Watches a sandbox's traffic. The returned function lists where it broke GitHub's published schemas so far. */
export function checkSchemas(sandbox: Pick<Sandbox, "observe">): () => string[] {
  const unchecked: Exchange[] = [];
  const violations = new Set<string>();
  sandbox.observe((exchange) => unchecked.push(exchange));
  return () => {
    for (const violation of unchecked.splice(0).flatMap(violationsOf)) violations.add(violation);
    return [...violations];
  };
}

export const publishedGraphqlSchema: () => GraphQLSchema = lazily(() => {
  const introspection = load("graphql-schema/schema.json");
  return buildClientSchema(introspection.data ?? introspection, { assumeValid: true });
});

function violationsOf(exchange: Exchange): string[] {
  if (exchange.kind === "webhook") return webhookViolations(exchange.event, exchange.payload);
  if (exchange.kind === "graphql") return exchange.byApp ? queryViolations((exchange.body as Json)?.query) : [];
  const route = routes().find(({ method, pattern }) => method === exchange.method && pattern.test(exchange.path));
  if (!route) return exchange.byApp ? [`${exchange.method} ${exchange.path}: GitHub has no such route`] : [];
  return [
    ...(exchange.byApp ? requestViolations(route.operation, exchange) : []),
    ...(exchange.injected ? [] : responseViolations(route.operation, exchange)),
  ].map((violation) => `${route.method} ${route.template}: ${violation}`);
}

function requestViolations(operation: Json, { query, body }: ApiExchange): string[] {
  const parameters = (operation.parameters ?? []).map(rest().resolve).filter((p: Json) => p.in === "query");
  const missing = parameters.filter((p: Json) => p.required && !(p.name in query));
  const violations: string[] = missing.map((p: Json) => `parameter ${p.name} is missing`);
  for (const [name, text] of Object.entries(query)) {
    const schema = parameters.find((p: Json) => p.name === name)?.schema;
    if (schema) violations.push(...rest().check(`parameter ${name}`, schema, fromQuery(rest().resolve(schema), text)));
    else violations.push(`there is no parameter ${name}`);
  }
  const requestBody = rest().resolve(operation.requestBody);
  const schema = rest().resolve(requestBody?.content["application/json"]?.schema);
  if (body === undefined) return requestBody?.required ? [...violations, "the body is missing"] : violations;
  // GitHub ignores a field that it does not know, which would hide a misspelt one.
  const known = schema ? schema.properties : {};
  const unknown = known ? Object.keys(body ?? {}).filter((field) => !(field in known)) : [];
  violations.push(...unknown.map((field) => `there is no body field ${field}`));
  return schema ? [...violations, ...rest().check("request", schema, body)] : violations;
}

function fromQuery(schema: Json, text: string): unknown {
  if (schema.type === "integer") return Number(text);
  return schema.type === "boolean" && /^(true|false)$/.test(text) ? text === "true" : text;
}

function responseViolations(operation: Json, { byApp, response: { status, body } }: ApiExchange): string[] {
  if (status === 501) return byApp ? ["the sandbox does not implement it"] : [];
  if (status === 500) return [`the sandbox failed: ${(body as Json).message}`];
  // Any route of a repository that was renamed redirects, though few say so.
  if (status === 301 || status === 307) return [];
  const declared = rest().resolve(operation.responses[status]);
  // The description leaves out most of the errors that a route can give.
  if (!declared) return status < 400 ? [`status ${status} is not documented`] : [];
  const schema = declared.content?.["application/json"]?.schema;
  return schema && body !== undefined ? rest().check(`response ${status}`, schema, body) : [];
}

function webhookViolations(event: string, payload: Json): string[] {
  const name = [event, payload.action].filter(Boolean).join("-").replaceAll("_", "-");
  // The REST description is the newer of the two, and alone has the latest events.
  const source = name in webhooks().document.webhooks ? webhooks() : rest();
  const operation = (source.document.webhooks ?? source.document["x-webhooks"])[name]?.post;
  const schema = operation?.requestBody.content["application/json"].schema;
  return schema ? source.check(`webhook ${name}`, schema, payload) : [`GitHub has no webhook ${name}`];
}

const checkedQueries = new Map<string, string[]>();

function queryViolations(query: string): string[] {
  let violations = checkedQueries.get(query);
  try {
    violations ??= validate(publishedGraphqlSchema(), parse(query)).map((error) => `GraphQL: ${error.message}`);
  } catch (error) {
    violations = [`GraphQL: ${(error as Error).message}`];
  }
  checkedQueries.set(query, violations);
  return violations;
}

const rest = lazily(() => description("openapi"));
const webhooks = lazily(() => description("openapi-webhooks"));

const routes = lazily(() =>
  Object.entries<Json>(rest().document.paths)
    .flatMap(([template, operations]) => {
      const source = template.replace(/\{([^}]+)\}/g, (_, name) => {
        if (/^(path|ref|branch|basehead|tree_sha)$/.test(name)) return ".*";
        return name.endsWith("_number") ? "\\d+" : "[^/]+";
      });
      const pattern = new RegExp(`^${source}$`);
      const literals = template.replace(/\{[^}]+\}/g, "").length;
      return Object.entries<Json>(operations).map(([method, operation]) => {
        return { method: method.toUpperCase(), template, pattern, literals, operation };
      });
    })
    .sort((a, b) => b.literals - a.literals),
);

/** An OpenAPI description whose schemas are compiled one by one, when traffic first needs them. */
function description(name: string) {
  const document = load(`${name}/generated/api.github.com.json`);
  const ajv = new Ajv({
    strict: false,
    validateSchema: false,
    inlineRefs: false,
    logger: false,
    code: { optimize: false },
  });
  ajvFormats.default(ajv, ["date-time", "uri", "uri-template"]);
  const validators = new Map<Json, ValidateFunction>();
  const added = new Set<string>();

  const resolve = (node: Json): Json =>
    node?.$ref
      ? resolve(
          node.$ref
            .split("/")
            .slice(1)
            .reduce((at: Json, key: string) => at[key], document),
        )
      : node;

  function toJsonSchema(schema: Json): Json {
    if (typeof schema !== "object") return schema;
    if (schema.$ref) {
      const id = schema.$ref.split("/").at(-1);
      if (!added.has(id) && added.add(id)) ajv.addSchema(toJsonSchema(resolve(schema)), id);
      return { $ref: id };
    }
    const { nullable, discriminator: _, example: __, examples: ___, ...result } = schema;
    for (const key of ["items", "additionalProperties", "not"])
      if (key in result) result[key] = toJsonSchema(result[key]);
    for (const key of ["allOf", "anyOf", "oneOf"]) if (key in result) result[key] = result[key].map(toJsonSchema);
    // The alternatives of a published `oneOf` often overlap, so that no value could match exactly one.
    if (result.oneOf) [result.allOf, result.oneOf] = [[...(result.allOf ?? []), { anyOf: result.oneOf }], undefined];
    if (result.properties) {
      const properties = Object.entries(result.properties).map(([key, value]) => [key, toJsonSchema(value)]);
      result.properties = Object.fromEntries(properties);
      // The copies of an app's schema list the events of their day, and lack later ones.
      if (result.properties.events?.items?.enum) result.properties.events.items = { type: "string" };
    }
    // Some enums that allow null say so only in their type.
    const allowsNull = nullable || (result.enum && [result.type].flat().includes("null"));
    return allowsNull ? { if: { type: "null" }, else: result } : result;
  }

  function check(what: string, schema: Json, value: unknown): string[] {
    const validator = validators.get(schema) ?? ajv.compile(toJsonSchema(schema));
    validators.set(schema, validator);
    return validator(value) ? [] : [ajv.errorsText(validator.errors, { dataVar: what })];
  }

  return { document, resolve, check };
}

function load(file: string): Json {
  return JSON.parse(readFileSync(new URL(`../../node_modules/@octokit/${file}`, import.meta.url), "utf8"));
}

function lazily<T>(create: () => T): () => T {
  let value: T | undefined;
  return () => {
    value ??= create();
    return value;
  };
}

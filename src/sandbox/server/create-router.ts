import { HttpError } from "../http-error.ts";

export type Router<Handler> = (
  method: string,
  path: string,
) => { handler: Handler; params: Record<string, string> } | undefined;

/** Keys read `GET /pulls/:number`. `:name` takes one segment, `*name` any number, and `:number` only digits. */
export function createRouter<Handler>(routes: Record<string, Handler>): Router<Handler> {
  const table = Object.entries(routes).map(([route, handler]) => {
    const source = route.replaceAll(".", "\\.").replace(/([:*])(\w+)/g, (_, kind: string, name: string) => {
      return `(?<${name}>${kind === "*" ? ".*" : name === "number" ? "\\d+" : "[^/]+"})`;
    });
    return { pattern: new RegExp(`^${source}$`), handler };
  });
  return (method, path) => {
    for (const { pattern, handler } of table) {
      const match = pattern.exec(`${method} ${path}`);
      if (!match) continue;
      const params = Object.entries(match.groups ?? {}).map(([name, value]) => [name, decode(value)]);
      return { handler, params: Object.fromEntries(params) };
    }
    return undefined;
  };
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw new HttpError(400, "The path is not valid percent-encoded UTF-8.");
  }
}

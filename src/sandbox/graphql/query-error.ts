export class QueryError extends Error {
  readonly type: string;

  constructor(type: string, message: string) {
    super(message);
    this.type = type;
  }
}

export function resolved<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new QueryError("NOT_FOUND", `Could not resolve to ${what}.`);
  return value;
}

type FieldError = Record<"resource" | "field" | "code" | "message", string>;

export class HttpError extends Error {
  readonly status: number;
  readonly errors: FieldError[] | undefined;

  constructor(status: number, message: string, errors?: FieldError[]) {
    super(message);
    this.status = status;
    this.errors = errors;
  }
}

export function found<T>(value: T | undefined | null): T {
  if (value === undefined || value === null) throw new HttpError(404, "Not Found");
  return value;
}

export function invalid(resource: string, field: string, message: string): HttpError {
  return new HttpError(422, "Validation Failed", [{ resource, field, code: "custom", message }]);
}

export function notImplemented(what: string): HttpError {
  return new HttpError(501, `The sandbox does not implement ${what}.`);
}

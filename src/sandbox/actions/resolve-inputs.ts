import { HttpError } from "../http-error.ts";
import type { RunRecord } from "../store/records.ts";
import type { World } from "../world.ts";
import type { WorkflowInput } from "./read-workflow.ts";

/** Checks the given inputs against the declared ones, and fills in defaults. */
export function resolveInputs(
  world: World,
  declared: Record<string, WorkflowInput | null>,
  given: Record<string, string>,
): RunRecord["inputs"] {
  const limit = world.limits.dispatchInputs;
  if (Math.max(Object.keys(given).length, Object.keys(declared).length) > limit) {
    throw new HttpError(422, `A dispatch can have at most ${limit} inputs.`);
  }
  const unknown = Object.keys(given).filter((name) => !Object.hasOwn(declared, name));
  if (unknown.length > 0) throw new HttpError(422, `Unexpected inputs provided: ${JSON.stringify(unknown)}`);
  return Object.fromEntries(
    Object.entries(declared).flatMap(([name, input]) => {
      const value = resolveInput(name, input ?? {}, Object.hasOwn(given, name) ? given[name] : undefined);
      if (value === undefined) return [];
      return [[name, input?.type === "boolean" && !world.quirks.dispatchBooleansAreStrings ? value === "true" : value]];
    }),
  );
}

function resolveInput(name: string, input: WorkflowInput, given: string | undefined): string | undefined {
  const value = given || input.default || undefined;
  if (value === undefined && input.required) throw new HttpError(422, `Required input '${name}' not provided`);
  const allowed = input.type === "boolean" ? ["true", "false"] : input.type === "choice" ? input.options : undefined;
  if (given !== undefined && allowed && !allowed.includes(given)) {
    throw new HttpError(422, `Provided value '${given}' for input '${name}' not in the list of allowed values`);
  }
  if (given && input.type === "number" && !Number.isFinite(Number(given))) {
    throw new HttpError(422, `Provided value '${given}' for input '${name}' is not a number`);
  }
  return value ?? (input.type === "boolean" ? "false" : undefined);
}

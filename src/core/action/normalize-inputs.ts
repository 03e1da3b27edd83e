import type { WorkflowInput } from "./workflow.ts";

export type Inputs = Record<string, string>;

/**
 * The inputs as an action holds them: defaults filled in, every value a string, an unset boolean "false", and an empty
 * value left out. What was `typed` is tidied before it is sent. What a run `received` is taken as it is.
 */
export function normalizeInputs(
  declared: WorkflowInput[],
  given: [name: string, value: string][],
  source: "typed" | "received",
): { inputs: Inputs } | { problem: string } {
  const values = new Map<WorkflowInput, string>();
  for (const [name, value] of given) {
    const input =
      declared.find((one) => one.name === name) ??
      declared.find((one) => one.name.toLowerCase() === name.toLowerCase());
    const known =
      declared.length > 0 ? `its inputs are ${declared.map((one) => one.name).join(", ")}` : "it takes none";
    if (!input) return { problem: `the workflow has no input ${name}; ${known}` };
    if (values.has(input)) return { problem: `the input ${name} is given twice` };
    values.set(input, value);
  }
  const inputs: [string, string][] = [];
  for (const input of declared) {
    const { name, type, options } = input;
    const stated = values.get(input);
    // Left out of the request, it would get its default, which is not what was asked for.
    if (source === "typed" && stated === "" && input.default !== "") {
      return { problem: `the input ${name} cannot be empty, because GitHub would use its default` };
    }
    const raw = (stated ?? input.default) || (type === "boolean" ? "false" : "");
    const value = type === "boolean" && (source === "typed" || stated === undefined) ? raw.toLowerCase() : raw;
    if (value === "") {
      if (input.required) return { problem: `the input ${name} is required` };
      continue;
    }
    const allowed = type === "boolean" ? ["true", "false"] : type === "choice" ? options : null;
    if (allowed && !allowed.includes(value))
      return { problem: `the input ${name} must be one of ${allowed.join(", ")}` };
    if (type === "number" && !/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(value))
      return { problem: `the input ${name} must be a number` };
    inputs.push([name, value]);
  }
  return { inputs: Object.fromEntries(inputs) };
}

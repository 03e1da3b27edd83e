import { z } from "zod";
import { parsedOnce } from "../parsed-once.ts";
import { fieldsOf, itemsOf, parseActionsYaml } from "./parse-actions-yaml.ts";

export const WORKFLOWS = ".github/workflows/";
export const MAX_WORKFLOW_BYTES = 1024 * 1024;
/** GitHub takes 25. */
export const MAX_INPUTS = 100;
const MAX_OPTIONS = 5000;

export interface WorkflowInput {
  name: string;
  type: string;
  required: boolean;
  default: string;
  options: string[];
}

export interface Workflow {
  inputs: WorkflowInput[];
}

const scalar = z
  .union([z.string(), z.number(), z.boolean()])
  .nullish()
  .transform((value) => String(value ?? ""));

const input = z
  .object({ type: scalar, required: scalar, default: scalar, options: z.array(scalar).nullish() })
  .nullable();

const trigger = z.object({ inputs: z.record(z.string(), input).nullish() }).nullable();

/** What a workflow file says about being dispatched, or why it cannot be. */
export const parseWorkflow = parsedOnce((text: string): Workflow | { problem: string } => {
  const yaml = parseActionsYaml(text);
  if ("problem" in yaml) return yaml;
  const { on } = fieldsOf(yaml.value);
  if (!on) return { problem: "it has no `on` that lists its triggers" };
  const dispatch = [on].flat().includes("workflow_dispatch") ? null : fieldsOf(on).workflow_dispatch;
  if (dispatch === undefined) return { problem: "it has no workflow_dispatch trigger" };
  const written = Object.values(fieldsOf(fieldsOf(dispatch).inputs));
  if (written.length > MAX_INPUTS || written.flatMap((one) => itemsOf(fieldsOf(one).options)).length > MAX_OPTIONS)
    return { problem: `it has more than ${MAX_INPUTS} inputs or ${MAX_OPTIONS} options` };
  const { data: declared, error } = trigger.safeParse(dispatch);
  if (error)
    return { problem: `its ${["on", "workflow_dispatch", ...(error.issues[0]?.path ?? [])].join(".")} cannot be read` };
  return {
    inputs: Object.entries(declared?.inputs ?? {}).map(([name, one]) => ({
      name,
      type: one?.type || "string",
      required: one?.required === "true",
      default: one?.default ?? "",
      options: one?.options ?? [],
    })),
  };
});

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
    if (!input) {
      const known = declared.map((one) => one.name).join(", ");
      return { problem: `the workflow has no input ${name}; ${known ? `its inputs are ${known}` : "it takes none"}` };
    }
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

/** Whether a workflow has a job whose check run gets this name: for sure, or depending on what only its run knows. */
export function hasJob(workflow: string, check: string): "yes" | "maybe" | "no" {
  const answers = jobsOf(workflow).map((job) => {
    if (job === null) return "maybe";
    const { text, extended } = job;
    if (text.includes("${{")) return fits(text, check) ? "maybe" : "no";
    if (extended) return [" (", " / "].some((more) => check.startsWith(text + more)) || text === check ? "maybe" : "no";
    return text === check ? "yes" : "no";
  });
  return answers.includes("yes") ? "yes" : answers.includes("maybe") ? "maybe" : "no";
}

/** Each job's name, and whether more is added to it. Null for what cannot be read, which GitHub may yet run. */
const jobsOf = parsedOnce((workflow: string): ({ text: string; extended: boolean } | null)[] => {
  const yaml = parseActionsYaml(workflow);
  if ("problem" in yaml) return [null];
  return Object.entries(fieldsOf(fieldsOf(yaml.value).jobs)).map(([key, value]) => {
    const { name = key, strategy, uses } = fieldsOf(value);
    // A matrix adds its values to the name, and a called workflow the names of its own jobs.
    const extended = strategy !== undefined || uses !== undefined;
    return typeof name === "object" || !value ? null : { text: String(name), extended };
  });
});

/** Whether the name starts as the template does, and has the rest of what stands between its expressions, in order. */
function fits(template: string, name: string): boolean {
  const [start = "", ...rest] = template.split("${{");
  let from = name.startsWith(start.trim()) ? start.trim().length : -1;
  for (const part of rest.map((one) => one.slice(one.lastIndexOf("}}") + 2).trim())) {
    const found = from < 0 ? -1 : name.indexOf(part, from);
    from = found < 0 ? -1 : found + part.length;
  }
  return from >= 0;
}

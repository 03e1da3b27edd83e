import { type Document, isMap, isScalar, LineCounter, parseDocument, visit } from "yaml";
import { z } from "zod";

export const WORKFLOWS = ".github/workflows/";
export const MAX_WORKFLOW_BYTES = 1024 * 1024;
const MAX_ALIASES = 1000;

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

const file = z.object({
  on: z.union([
    z.string().transform((event) => ({ [event]: null })),
    z.array(z.string()).transform((events) => Object.fromEntries(events.map((event) => [event, null]))),
    z.looseObject({}),
  ]),
});

const trigger = z.object({ inputs: z.record(z.string(), input).nullish() }).nullable();

/** The value of a workflow's or an action's file. */
export function parseActionsYaml(text: string): { value: unknown } | { problem: string } {
  const lineCounter = new LineCounter();
  // The schema is fixed because under a `%YAML 1.1` directive `on` would be a boolean.
  const document = parseDocument(text, { lineCounter, schema: "core", prettyErrors: false, uniqueKeys: false });
  const fault = document.errors[0] ?? repeatedKey(document);
  if (fault)
    return { problem: `it is not valid YAML: line ${lineCounter.linePos(fault.pos[0]).line}: ${fault.message}` };
  try {
    return { value: document.toJS({ maxAliasCount: MAX_ALIASES }) };
  } catch (error) {
    return { problem: `it is not valid YAML: ${(error as Error).message}` };
  }
}

/** What a workflow file says about being dispatched, or why it cannot be. */
export function parseWorkflow(text: string): Workflow | { problem: string } {
  const yaml = parseActionsYaml(text);
  if ("problem" in yaml) return yaml;
  const { data: parsed } = file.safeParse(yaml.value);
  if (!parsed) return { problem: "it has no `on` that lists its triggers" };
  if (!("workflow_dispatch" in parsed.on)) return { problem: "it has no workflow_dispatch trigger" };
  const { data: declared, error } = trigger.safeParse(parsed.on.workflow_dispatch);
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
}

/** The parser's own check compares every key with every other, which a file of 1 MiB turns into a minute. */
function repeatedKey(document: Document): { pos: [number]; message: string } | undefined {
  let fault: { pos: [number]; message: string } | undefined;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<string>();
      for (const key of items.map(({ key }) => key).filter(isScalar)) {
        const name = String(key.value);
        if (seen.has(name)) fault ??= { pos: [key.range?.[0] ?? 0], message: `the key ${name} is repeated` };
        seen.add(name);
      }
    },
  });
  return fault;
}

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

/** Whether a workflow has a job whose check run gets this name: for sure, or depending on what only its run knows. */
export function hasJob(workflow: string, check: string): "yes" | "maybe" | "no" {
  // No alias is expanded, so the work stays in proportion to the text.
  const jobs = parseDocument(workflow, { schema: "core", prettyErrors: false, uniqueKeys: false }).get("jobs");
  const answers = (isMap(jobs) ? jobs.items : []).map(({ key, value: job }) => {
    if (!isMap(job)) return "maybe";
    const name = job.get("name", true) ?? key;
    if (!isScalar(name)) return "maybe";
    const text = String(name.value);
    // A matrix adds its values to the name, and a called workflow the names of its own jobs.
    const extended = job.has("strategy") || job.has("uses");
    if (text.includes("${{")) return fits(text, check) ? "maybe" : "no";
    if (extended) return [" (", " / "].some((more) => check.startsWith(text + more)) || text === check ? "maybe" : "no";
    return text === check ? "yes" : "no";
  });
  return answers.includes("yes") ? "yes" : answers.includes("maybe") ? "maybe" : "no";
}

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

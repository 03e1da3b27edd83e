import { type Document, isScalar, LineCounter, parseDocument, visit } from "yaml";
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

import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { parseActionsYaml } from "../../src/core/action/parse-actions-yaml.ts";
import { normalizeInputs, parseWorkflow, type Workflow } from "../../src/core/action/workflow.ts";

const withInputs = (inputs: string) => `on:\n  workflow_dispatch:\n    inputs:\n${inputs.replace(/^/gm, "      ")}\n`;

describe("reading a workflow", () => {
  it.each([
    "on: workflow_dispatch",
    "on: [push, workflow_dispatch]",
    '"on":\n  workflow_dispatch:',
    "on: { workflow_dispatch: {} }",
    "on:\n  workflow_dispatch:\n    inputs:",
    "on:\n  workflow_call:\n    inputs: { a: {} }\n  workflow_dispatch:\n    branches: [main]",
    "\uFEFFon:\r\n  workflow_dispatch:\r\n",
    "%YAML 1.1\n---\non: workflow_dispatch",
  ])("finds a trigger with no inputs in %j", (text) => {
    expect(parseWorkflow(text)).toEqual({ inputs: [] });
  });

  it("reads scalars as YAML 1.2 does, and follows anchors", () => {
    const text = withInputs(`bare:
answer: &answer { type: choice, options: [yes, no, 3.10, "3.10", true], default: no, required: True }
again: *answer
count: { type: number, default: 0 }`);
    const answer = { type: "choice", required: true, default: "no", options: ["yes", "no", "3.1", "3.10", "true"] };
    expect((parseWorkflow(text) as Workflow).inputs).toEqual([
      { name: "bare", type: "string", required: false, default: "", options: [] },
      { name: "answer", ...answer },
      { name: "again", ...answer },
      { name: "count", type: "number", required: false, default: "0", options: [] },
    ]);
  });

  it("reads an anchor that hundreds of jobs use", () => {
    const jobs = Array.from({ length: 200 }, (_, index) => `  job${index}: *job`).join("\n");
    const workflow = parseWorkflow(`on: workflow_dispatch\njobs:\n  first: &job { uses: a }\n${jobs}`);
    expect(workflow).toEqual({ inputs: [] });
  });

  it.each([
    ["", "no `on`"],
    ["on: push # workflow_dispatch", "no workflow_dispatch trigger"],
    ["on:\n\tworkflow_dispatch:", "line 2: tab"],
    [withInputs("a:\na:"), "line 5: duplicated mapping key"],
    [withInputs("a: *missing"), "missing"],
    [withInputs("a: { default: [1] }"), "on.workflow_dispatch.inputs.a.default cannot be read"],
  ])("says what is wrong with %j", (text, problem) => {
    expect(parseWorkflow(text)).toEqual({ problem: expect.stringContaining(problem) });
  });
});

describe("normalizing inputs", () => {
  const { inputs: declared } = parseWorkflow(
    withInputs(`target: { type: choice, options: [staging, prod], required: true }
dry_run: { type: boolean }
count: { type: number, default: 2 }
note:`),
  ) as Workflow;
  const typed = (given: Record<string, string>) => normalizeInputs(declared, Object.entries(given), "typed");

  it("fills in defaults, and leaves out what is empty", () => {
    const expected = { inputs: { target: "prod", dry_run: "false", count: "2" } };
    expect(typed({ target: "prod" })).toEqual(expected);
    expect(typed({ note: "", count: "2", DRY_RUN: "False", target: "prod" })).toEqual(expected);
  });

  it("does not tidy what a run received", () => {
    const received = (given: Record<string, string>) => normalizeInputs(declared, Object.entries(given), "received");
    expect(received({ target: "prod", count: "" })).toEqual({ inputs: { target: "prod", dry_run: "false" } });
    expect(received({ target: "prod", dry_run: "TRUE" })).toEqual({ problem: expect.stringContaining("true, false") });
  });

  it.each([
    [{}, "target is required"],
    [{ target: "Prod" }, "one of staging, prod"],
    [{ target: "prod", Target: "prod" }, "given twice"],
    [{ target: "prod", constructor: "x" }, "no input constructor"],
    [{ target: "prod", count: "2x" }, "must be a number"],
    [{ target: "prod", count: "" }, "cannot be empty"],
  ])("refuses %j", (given, problem) => {
    expect(typed(given as Record<string, string>)).toEqual({ problem: expect.stringContaining(problem) });
  });
});

describe("the limits of a workflow", () => {
  const lines = (count: number, line: (index: number) => string) =>
    Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");

  it.each([
    ["50000 values", `a0: &a0 x\n${lines(9, (at) => `a${at + 1}: &a${at + 1} [${`*a${at},`.repeat(10)}]`)}`],
    ["50000 values", "a: &a [*a]"],
    ["50000 values", `a: [${"a,".repeat(50_000)}]`],
    ["characters, counting", `a: &a ${"a".repeat(100_000)}\nb: [${"*a,".repeat(50)}]`],
    ["characters, counting", `a: &a\n  - ${"a".repeat(100_000)}\nb:\n${"  - *a\n".repeat(50)}`],
    ["50000 lines", "\n".repeat(50_000)],
    ["nesting", `a: ${"[".repeat(20_000)}`],
  ])("refuses one past %s (%#)", (limit, text) => {
    expect(parseWorkflow(`on: workflow_dispatch\n${text}`)).toEqual({ problem: expect.stringContaining(limit) });
  });

  it("reads as many values as GitHub does, aliases among them", () => {
    const text = lines(12_000, (at) => `a${at}: &a${at} x\nb${at}:\n  *a${at}`);
    expect(parseWorkflow(`on: workflow_dispatch\n${text}`)).toEqual({ inputs: [] });
  });

  it("reads what another library writes, and gives a problem for what is no YAML", () => {
    fc.assert(
      fc.property(fc.jsonValue({ maxDepth: 4 }), (value) => {
        expect(parseActionsYaml(stringify([value, value]))).toEqual({ value: [value, value] });
      }),
      { seed: 1 },
    );
    const units = ["on", "workflow_dispatch", "inputs", ": ", "\n", " ", "- ", "? ", "&a ", "*a", "!", ...'[]{},"|#%'];
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(...units), size: "medium" }), (text) => {
        expect(Object.keys(parseWorkflow(text)).join()).toMatch(/^(inputs|problem)$/);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});

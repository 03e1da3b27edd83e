import assert from "node:assert";
import * as yaml from "yaml";
import { z } from "zod";
import { parseYaml } from "../core/policy/parse-yaml.ts";
import { atOnce } from "../core/steps.ts";

/** A part of a policy file. Its lists add to the file's, and its other values replace the file's. */
export interface Addition {
  risk?: object[];
  criteria?: object[];
  approvals?: { low: number };
}

/** As it is written in a policy, with a line for each rule. */
export function linesOf(addition: Addition): string {
  const document = new yaml.Document(addition);
  yaml.visit(document, {
    Map(key, map) {
      map.flow = typeof key === "number";
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** A valid policy file with these additions. Its comments are lost. */
export function withAdditions(file: Uint8Array, additions: Addition[]): Buffer {
  const policy = valuesIn(new TextDecoder().decode(file));
  for (const [key, value] of additions.flatMap((addition) => Object.entries(valuesIn(linesOf(addition)))))
    policy[key] = Array.isArray(value) ? value.concat(policy[key] ?? []) : Object.assign({}, policy[key], value);
  return Buffer.from(JSON.stringify(policy));
}

function valuesIn(text: string): Record<string, unknown> {
  const parsed = atOnce(parseYaml(text, z.record(z.string(), z.unknown())));
  assert("value" in parsed);
  return parsed.value;
}

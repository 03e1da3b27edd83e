import type { ExecutionAction } from "../core/action/action.ts";

/** A shorter word turns up in other text by chance. */
const SHORTEST = 8;

/** The words in an action's arguments, longest first. Nobody has said which of them is the secret. */
export function wordsOf(actions: ExecutionAction[]): string[] {
  const words = actions.flatMap((action) => textsIn(argumentsOf(action))).flatMap((text) => text.split(/[\s=]+/));
  return [...new Set(words)].filter((word) => word.length >= SHORTEST).sort((a, b) => b.length - a.length);
}

export function mask(text: string, words: string[]): string {
  return words.reduce((rest, word) => rest.replaceAll(word, "…"), text);
}

function argumentsOf(action: ExecutionAction): unknown {
  if (action.kind === "workflow_dispatch") return action.inputs;
  return action.kind === "command" ? [action.argv.slice(1), action.env] : action.arguments;
}

function textsIn(value: unknown): string[] {
  if (typeof value !== "object") return [String(value)];
  return Object.values(value ?? {}).flatMap(textsIn);
}

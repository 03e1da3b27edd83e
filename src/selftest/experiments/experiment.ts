import type { AsApp } from "../as-app.ts";
import type { Commit, Scratch } from "../scratch.ts";

export interface Lab {
  scratch: Scratch;
  /** The default branch's tip, from which each experiment's branches start. */
  start: Commit;
  app: AsApp | null;
}

/** `unsafe` is an answer that the App does not allow for, and `open` is none. */
export interface Answer {
  status: "settled" | "unsafe" | "open";
  text: string;
}

/** Yields one answer for each of its questions, in their order. */
export interface Experiment {
  questions: string[];
  run(lab: Lab): AsyncGenerator<Answer>;
}

export const settled = (text: string): Answer => ({ status: "settled", text });
export const open = (text: string): Answer => ({ status: "open", text });
export const yesOrNo = (yes: unknown): Answer => settled(yes ? "Yes." : "No.");

export const NEEDS_KEY = open(
  "It takes the App's key. Run this where `countersign serve` runs, with the same settings.",
);

/** Leaves the experiment's remaining questions open. */
export class Inconclusive extends Error {}

export function requireApp({ app }: Lab): AsApp {
  if (!app) throw new Inconclusive(NEEDS_KEY.text);
  return app;
}

export async function awaitWebhook<Payload>(
  lab: Lab,
  event: string,
  matches: (payload: Payload) => boolean,
): Promise<Payload> {
  const [app, { scratch }] = [requireApp(lab), lab];
  const payload = await scratch.watch(`the ${event} webhook`, () => app.findWebhook(scratch.site.id, event, matches));
  if (!payload) throw new Inconclusive(`GitHub lists no such ${event} webhook. Check that the App subscribes to it.`);
  return payload;
}

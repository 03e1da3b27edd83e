import type { Gate } from "../engine/gate.ts";
import { gitHubObjects } from "../github/object-source.ts";
import { saveSpan, spansUpTo } from "../store/base-history.ts";
import type { ObjectSource } from "./object-source.ts";

/** A `Gate` as an `ObjectSource`, for the callers that have no `Ports` yet. */
export function sourceOf(from: ObjectSource | Gate): ObjectSource {
  if ("history" in from) return from as ObjectSource;
  const { github, trees, texts, db, repository } = from;
  return gitHubObjects(github, trees, texts, {
    spansUpTo: (after) => spansUpTo(db, repository, after),
    keepSpan: (span) => saveSpan(db, repository, span, from.now()),
  });
}

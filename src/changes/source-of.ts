import type { ObjectSource } from "./object-source.ts";

/** For the callers that have no `Ports` yet. */
export type SourceOrGate = ObjectSource | { objects: ObjectSource };

export const sourceOf = (from: SourceOrGate): ObjectSource => ("objects" in from ? from.objects : from);

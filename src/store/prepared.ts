import type { Compilable, CompiledQuery, QueryResult } from "kysely";
import type { Db } from "./tables.ts";

/** How many forms of one query are kept, and how many values each may have. */
const FORMS = 64;
const VALUES = 400;

/** Stands for a value while a query is built. */
class Slot {
  constructor(readonly index: number) {}

  [Symbol.toPrimitive](): never {
    throw new Error("A prepared query can pass its values on, but not compute with them");
  }
}

/**
 * Building a query costs several times what SQLite takes to run it. This builds one once for each form of its arguments:
 * the lengths of their lists, the keys of their objects, and what is true, false or undefined. `build` gets stand-ins
 * for strings, numbers and nulls, so it may hand those to Kysely but must never look at them. Give a limit as
 * `sql.lit`, or SQLite plans the query again at each run.
 */
export function prepared<A extends unknown[], R>(
  build: (db: Db, ...args: A) => Compilable<R>,
): (db: Db, ...args: A) => Promise<QueryResult<R>> {
  const dialects = new WeakMap<object, Map<string, CompiledQuery<R>>>();
  return (db, ...args) => {
    const values: unknown[] = [];
    const form = formOf(args, values);
    const executor = db.getExecutor();
    const forms = dialects.get(executor.adapter) ?? new Map<string, CompiledQuery<R>>();
    let compiled = forms.get(form);
    if (!compiled) {
      compiled = build(db, ...(withSlots(args, { count: 0 }) as A)).compile();
      if (forms.size === FORMS) forms.clear();
      if (values.length <= VALUES) dialects.set(executor.adapter, forms.set(form, compiled));
    }
    const { query, queryId, sql } = compiled;
    const parameters = compiled.parameters.map((one) => (one instanceof Slot ? values[one.index] : one));
    return executor.executeQuery<R>({ query, queryId, sql, parameters });
  };
}

/** Adds what is left out of the form to `values`, in the order in which `withSlots` numbers it. */
function formOf(given: unknown, values: unknown[]): string {
  if (given === undefined || typeof given === "boolean") return String(given);
  if (given === null || typeof given !== "object") return `?${values.push(given)}`;
  let form = "";
  if (Array.isArray(given)) for (const item of given) form += `${formOf(item, values)},`;
  else if (given.constructor !== Object) throw new Error("A prepared query takes only plain data");
  else for (const key in given) form += `${key}:${formOf(given[key as keyof object], values)},`;
  return `(${form})`;
}

function withSlots(given: unknown, slots: { count: number }): unknown {
  if (given === undefined || typeof given === "boolean") return given;
  if (given === null || typeof given !== "object") return new Slot(slots.count++);
  if (Array.isArray(given)) return given.map((item) => withSlots(item, slots));
  return Object.fromEntries(Object.entries(given).map(([key, value]) => [key, withSlots(value, slots)]));
}

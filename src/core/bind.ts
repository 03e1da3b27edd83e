/** Those of a table's functions that take these leading arguments, without them. */
export type Bound<T, Leading extends unknown[]> = {
  [K in keyof T as [Rest<T[K], Leading>] extends [never] ? never : K]: Rest<T[K], Leading>;
};

type Rest<F, Leading extends unknown[]> = F extends (...args: [...Leading, ...infer A]) => infer R
  ? (...args: A) => R
  : never;

export function bind<Leading extends unknown[], T extends object>(table: T, ...leading: Leading): Bound<T, Leading> {
  const bound: Record<string, unknown> = {};
  for (const name in table) {
    const run = table[name];
    if (typeof run === "function") bound[name] = run.bind(null, ...leading);
  }
  return bound as Bound<T, Leading>;
}

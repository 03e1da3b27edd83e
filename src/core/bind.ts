/** Those of a table's functions that take these leading arguments, without them. */
export type Bound<T, Leading extends unknown[]> = {
  [K in keyof T as [Rest<T[K], Leading>] extends [never] ? never : K]: Rest<T[K], Leading>;
};

type Rest<F, Leading extends unknown[]> = F extends (...args: [...Leading, ...infer A]) => infer R
  ? (...args: A) => R
  : never;

/** `others`, and the table's functions. Each is bound when it is asked for, since a job uses few, so a spread has none. */
export function bind<Leading extends unknown[], T extends object, Others extends object>(
  table: T,
  leading: [...Leading],
  others: Others,
): Bound<T, Leading> & Others {
  const get = (_: Others, name: string | symbol): unknown => {
    const run = Object.hasOwn(table, name) && table[name as keyof T];
    return typeof run === "function" ? run.bind(null, ...leading) : others[name as keyof Others];
  };
  return new Proxy(others, { get }) as Bound<T, Leading> & Others;
}

type Table<Leading extends unknown[]> = Record<string, (...args: [...Leading, ...never[]]) => unknown>;

export type Bound<T, Leading extends unknown[]> = {
  [K in keyof T]: T[K] extends (...args: [...Leading, ...infer Rest]) => infer R ? (...args: Rest) => R : never;
};

/** The same functions, with their leading arguments given. */
export function bind<Leading extends unknown[], T extends Table<Leading>>(
  table: T,
  ...leading: Leading
): Bound<T, Leading> {
  const entries = Object.entries(table).map(([name, run]) => [name, (...rest: never[]) => run(...leading, ...rest)]);
  return Object.fromEntries(entries);
}

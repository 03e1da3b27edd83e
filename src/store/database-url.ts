import { UserError } from "../core/user-error.ts";

/** `shown` names the database in a message, and never holds a password. */
export type DatabaseUrl = { shown: string } & (
  | { engine: "sqlite"; path: string }
  | { engine: "postgres"; url: string }
);

/** `source` is the setting or option that gave it. */
export function databaseUrl(url: string, source = "DATABASE_URL"): DatabaseUrl {
  if (/^postgres(ql)?:\/\//i.test(url) && URL.canParse(url)) {
    const { host, pathname } = new URL(url);
    // An unescaped slash in a password moves the rest of it into the path.
    if (!pathname.includes("@")) return { engine: "postgres", url, shown: `postgres://${host}${pathname}` };
  }
  const path = /^sqlite:(?:\/\/)?(.+)$/i.exec(url)?.[1];
  if (path && path !== ":memory:") return { engine: "sqlite", path, shown: path };
  throw new UserError(
    "A database URL must name a SQLite file, as in sqlite:data/countersign.db, or a PostgreSQL database, as in " +
      `postgres://USER:PASSWORD@HOST/NAME with any punctuation in the password percent-encoded. Check ${source}.`,
  );
}

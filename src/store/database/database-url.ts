import { UserError } from "../../core/errors.ts";

/** `shown` names the database in a message, and never holds a password. */
export type DatabaseUrl = { shown: string } & (
  | { engine: "sqlite"; path: string }
  | { engine: "postgres"; url: string }
);

/** `source` is the setting or option that gave it. */
export function databaseUrl(url: string, source = "DATABASE_URL"): DatabaseUrl {
  if (isPostgres(url)) {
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

/** libpq's variables, by the parameter that each stands in for. */
const VARIABLES = {
  host: "PGHOST",
  port: "PGPORT",
  user: "PGUSER",
  password: "PGPASSWORD",
  dbname: "PGDATABASE",
  options: "PGOPTIONS",
  sslmode: "PGSSLMODE",
  sslrootcert: "PGSSLROOTCERT",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslnegotiation: "PGSSLNEGOTIATION",
};

/** Fills in what a PostgreSQL URL leaves out. `pg` would look in the process's own environment, and so miss `.env`. */
export function withPgVariables(url: string, env: Readonly<Record<string, string | undefined>>): string {
  if (!isPostgres(url)) return url;
  const filled = new URL(url);
  const { hostname: host, port, username: user, password, pathname, searchParams } = filled;
  const [dbname, sslmode] = [pathname.slice(1), searchParams.get("ssl")];
  const parts: Record<string, unknown> = { host, port, user, password, dbname, sslmode };
  for (const [name, variable] of Object.entries(VARIABLES)) {
    const value = env[variable];
    if (value && !parts[name] && !searchParams.get(name)) searchParams.set(name, value);
  }
  return filled.href;
}

function isPostgres(url: string): boolean {
  return /^postgres(ql)?:\/\//i.test(url) && URL.canParse(url);
}

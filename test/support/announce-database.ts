import { POSTGRES } from "./test-database.ts";

/** Vitest's global setup. What it returns runs after the last test. */
export default function announceDatabase(): () => void {
  return () => {
    if (POSTGRES) return;
    console.log(
      "Skipped: everything on PostgreSQL (the store's tests, the scenarios, replicas and migration). To run it, set\n" +
        "TEST_DATABASE_URL to a server on which databases may be created, or use .ci/with-postgres npm test.",
    );
  };
}

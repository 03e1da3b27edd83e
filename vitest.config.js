import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/announce-database.ts",
    // A story mostly waits for git and HTTP, so no core is kept back for the runner.
    maxWorkers: "100%",
    testTimeout: 400_000,
    hookTimeout: 400_000,
  },
});

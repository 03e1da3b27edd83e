import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/announce-database.ts",
    // A story mostly waits for git and HTTP, so no core is kept back for the runner.
    maxWorkers: "100%",
    // A worker loads the App and GitHub's schemas once for all its files, so a test must undo what it changes.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    testTimeout: 400_000,
    hookTimeout: 400_000,
  },
});

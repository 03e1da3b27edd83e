import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { LightFilesFirst } from "./test/support/light-files-first.ts";

// `npm test` has just built the source, so its tests import that, which is what ships and which Node loads by itself.
const BUILT = [
  { find: /^(?:\.\.\/)+src\/(.*)\.ts$/, replacement: `${fileURLToPath(new URL("dist", import.meta.url))}/$1.js` },
];

export default defineConfig(({ mode }) => ({
  resolve: { alias: mode === "built" ? BUILT : [] },
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/announce-database.ts",
    server: { deps: { external: [/\/dist\//] } },
    sequence: { sequencer: LightFilesFirst },
    // Some stories wait for a client's next poll, and another worker uses that time.
    maxWorkers: availableParallelism() + 1,
    // Most of what a story allocates dies young, which a larger nursery collects more cheaply.
    execArgv: ["--max-semi-space-size=64"],
    // A worker loads the App and GitHub's schemas once for all its files, so a test must undo what it changes.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    testTimeout: 400_000,
    hookTimeout: 400_000,
  },
}));

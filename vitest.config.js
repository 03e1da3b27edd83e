import { existsSync, readFileSync, statfsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { LightFilesFirst } from "./test/support/light-files-first.ts";

// `npm test` has just built the source, so its tests import that, which is what ships and which Node loads by itself.
const BUILT = [
  { find: /^(?:\.\.\/)+src\/(.*)\.ts$/, replacement: `${fileURLToPath(new URL("dist", import.meta.url))}/$1.js` },
];

// The App and git wait for the disk all the time, so the tests' folders are kept in memory where there is room.
const MEMORY = "/dev/shm";
const ROOMY = existsSync(MEMORY) && statfsSync(MEMORY).bavail * statfsSync(MEMORY).bsize > 2e9;
// Some tests run programs that they have written.
const USABLE = ROOMY && !/ \/dev\/shm .*noexec/.test(readFileSync("/proc/mounts", "utf8"));

export default defineConfig(({ mode }) => ({
  resolve: { alias: mode === "built" ? BUILT : [] },
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/announce-database.ts",
    server: { deps: { external: [/\/dist\//] } },
    sequence: { sequencer: LightFilesFirst },
    // Some stories wait for a client's next poll, and another worker uses that time.
    maxWorkers: availableParallelism() + 1,
    // Most of what a story allocates dies young, and no core is free for the collector's own threads.
    execArgv: ["--max-semi-space-size=32", "--single-threaded-gc", "--no-flush-bytecode"],
    env: USABLE ? { TMPDIR: MEMORY } : {},
    // A worker loads the App and GitHub's schemas once for all its files, so a test must undo what it changes.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    testTimeout: 400_000,
    hookTimeout: 400_000,
  },
}));

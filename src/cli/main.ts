#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command } from "commander";
import { UserError } from "../core/errors.ts";

/** A file in commands/ holds one subcommand, or a few that belong together. The other files here are shared. */
const SUBCOMMANDS: Record<string, () => Promise<Command>> = {
  init: async () => (await import("./commands/policy.ts")).initCommand,
  validate: async () => (await import("./commands/policy.ts")).validateCommand,
  explain: async () => (await import("./commands/explain.ts")).explainCommand,
  digest: async () => (await import("./commands/digest.ts")).digestCommand,
  status: async () => (await import("./commands/status.ts")).statusCommand,
  wait: async () => (await import("./commands/status.ts")).waitCommand,
  exec: async () => (await import("./commands/propose.ts")).execCommand,
  request: async () => (await import("./commands/propose.ts")).requestCommand,
  ledger: async () => (await import("./commands/ledger.ts")).ledgerCommand,
  verify: async () => (await import("./commands/verify.ts")).verifyCommand,
  receipt: async () => (await import("./commands/ledger.ts")).receiptCommand,
  report: async () => (await import("./commands/ledger.ts")).reportCommand,
  serve: async () => (await import("./commands/serve.ts")).serveCommand,
  doctor: async () => (await import("./commands/install.ts")).doctorCommand,
  protect: async () => (await import("./commands/install.ts")).protectCommand,
  sandbox: async () => (await import("./commands/sandbox.ts")).sandboxCommand,
  jobs: async () => (await import("./commands/jobs.ts")).jobsCommand,
  backup: async () => (await import("./commands/copies.ts")).backupCommand,
  restore: async () => (await import("./commands/copies.ts")).restoreCommand,
  migrate: async () => (await import("./commands/copies.ts")).migrateCommand,
  repair: async () => (await import("./commands/repair.ts")).repairCommand,
  demo: async () => (await import("./commands/demo.ts")).demoCommand,
};

// A reader such as `head` may leave early. That is no failure, and a running server still has to clean up.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return;
    if (stream === process.stdout) console.error(`countersign: Cannot write the output: ${error.message}.`);
    process.exit(1);
  });
}

const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
const program = new Command("countersign").description(description).version(version).showHelpAfterError();

// Loading only the subcommand that was named spares `digest` the server's dependencies.
const all = Object.entries(SUBCOMMANDS);
const named = all.filter(([name]) => name === process.argv[2]);
for (const [, load] of named.length > 0 ? named : all) {
  program.addCommand((await load()).showHelpAfterError());
}

try {
  await program.parseAsync();
} catch (error) {
  // The system's refusal names its cause and its path, and is no bug that a stack trace would help with.
  if (!(error instanceof UserError || (error instanceof Error && "syscall" in error))) throw error;
  console.error(`countersign: ${error.message}`);
  process.exitCode = error instanceof UserError ? error.exitCode : 1;
}

#!/usr/bin/env node
const [, , subcommand, ...rest] = process.argv;

if (
  subcommand === "hook" &&
  !/^(install|help)$/.test(rest[0] ?? "") &&
  !rest.some((word) => /^(--help|-h)$/.test(word))
) {
  try {
    await (await import("./start-hook.ts")).startHook(rest);
  } catch (error) {
    console.error(`Countersign blocked this call, since its hook cannot start: ${(error as Error).message}`);
    process.exit(2);
  }
}

// A reader such as `head` may leave early. That is no failure, and a running server still has to clean up.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return;
    if (stream === process.stdout) console.error(`countersign: Cannot write the output: ${error.message}.`);
    process.exit(1);
  });
}

const { createRequire } = process.getBuiltinModule("node:module");
const { version, description } = createRequire(import.meta.url)("../../package.json");

try {
  if (process.argv[2] === "--version") process.stdout.write(`${version}\n`);
  else await (await import("./subcommands.ts")).program(version, description).parseAsync();
} catch (error) {
  const { UserError } = await import("../core/errors.ts");
  // The system's refusal names its cause and its path, and is no bug that a stack trace would help with.
  if (!(error instanceof UserError || (error instanceof Error && "syscall" in error))) throw error;
  console.error(`countersign: ${error.message}`);
  process.exitCode = error instanceof UserError ? error.exitCode : 1;
}

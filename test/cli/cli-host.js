// Runs one program after another as `node FILE ARGS` would, and keeps the modules that they import. Importing the
// CLI's libraries takes many times longer than most commands do. See run-cli.ts for the other side.
import { pathToFileURL } from "node:url";

// `serve` leaves a timer behind that would end this process. Libraries keep theirs.
const timers = new Set();
globalThis.setTimeout = new Proxy(setTimeout, {
  apply(start, _, args) {
    const timer = start(...args);
    if (new Error().stack.split("\n")[2]?.includes("/dist/cli/")) timers.add(timer);
    return timer;
  },
});

// Commander exits on a mistake in the arguments, before the command has begun. That ends only the program.
const USAGE = Symbol("usage");
process.exit = new Proxy(process.exit, {
  apply(exit, _, [status]) {
    if (!new Error().stack.includes("/commander/")) return exit.call(process, status);
    process.exitCode = status;
    throw USAGE;
  },
});

let runs = 0;

async function run({ cwd, args: [file, ...args], env }) {
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.argv = [process.execPath, file, ...args];
  let isDone = false;
  // The program has ended when a process of its own would have: when it has left nothing to wait for.
  process.channel.unref();
  process.once("beforeExit", () => {
    if (!isDone) process.exit(13);
    process.channel.ref();
    process.send({ status: process.exitCode ?? 0 });
  });
  await import(`${pathToFileURL(file)}?run=${++runs}`).catch((error) => {
    if (error !== USAGE) throw error;
  });
  isDone = true;
}

/** Undoes what an exit would have, and marks the end of the program's output. */
function tidy(marker) {
  process.exitCode = undefined;
  for (const timer of timers) clearTimeout(timer);
  timers.clear();
  for (const name of process.eventNames()) if (/^SIG/.test(String(name))) process.removeAllListeners(name);
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error").write(marker);
}

process.on("message", ({ program, marker }) => {
  if (program) void run(program);
  else if (marker) tidy(marker);
  else process.disconnect();
});

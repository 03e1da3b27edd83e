import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

/** Starts a Node program that logs "Listening on URL". `log` is given each line that it writes. */
export async function serve(args, cwd, env, log = () => {}) {
  const child = spawn(process.execPath, args, { cwd, env: { PATH: process.env.PATH, ...env } });
  const exited = once(child, "exit");
  const url = await new Promise((resolve, reject) => {
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        log(line);
        const [found] = /(?<=Listening on )http:[^"\s]+/.exec(line) ?? [];
        if (found) resolve(found);
      });
    }
    exited.then(([status]) => reject(new Error(`The server ended with status ${status} before it listened.`)));
  });
  return {
    url,
    isRunning: () => child.exitCode === null && child.signalCode === null,
    async stop(signal) {
      child.kill(signal);
      await exited;
    },
  };
}

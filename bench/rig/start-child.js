import { fork } from "node:child_process";
import { once } from "node:events";
import { PROFILES } from "../brief.js";

/** Runs a file of this folder that ends in `answerCalls`. `usage` gives its CPU milliseconds and peak megabytes. */
export async function startChild(file, execArgv = []) {
  const profile = ["--cpu-prof", `--cpu-prof-dir=${PROFILES}/${file.replace("-process.js", "")}`];
  const child = fork(new URL(file, import.meta.url), {
    env: { PATH: process.env.PATH },
    execArgv: [...execArgv, ...(PROFILES ? profile : [])],
    stdio: ["ignore", 2, 2, "ipc"],
  });
  const exited = once(child, "exit");
  const waiting = new Map();
  const answer = (id) => new Promise((resolve, reject) => waiting.set(id, { resolve, reject }));
  child.on("message", ({ id, result }) => {
    waiting.get(id).resolve(result);
    waiting.delete(id);
  });
  exited.then(() => {
    for (const { reject } of waiting.values()) reject(new Error(`${file} ended`));
  });
  await answer(0);
  let lastId = 0;
  return {
    call(name, ...args) {
      child.send({ id: ++lastId, name, args });
      return answer(lastId);
    },
    async stop() {
      if (child.connected) child.disconnect();
      await exited;
    },
  };
}

/**
 * Lets the parent process call these functions. See `startChild`. With `call("run", import.meta.url, name, ...args)`, a
 * part runs one of its own exports in this process, which is given `subject()` first.
 */
export function answerCalls(functions, subject = () => {}) {
  const run = async (url, name, ...args) => (await import(url))[name](subject(), ...args);
  const usage = () => {
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
    return { cpu: (userCPUTime + systemCPUTime) / 1000, peak: (maxRSS * 1024) / 1e6 };
  };
  process.on("message", async ({ id, name, args }) => {
    process.send({ id, result: await { usage, run, ...functions }[name](...args) });
  });
  process.on("disconnect", () => process.exit());
  process.send({ id: 0 });
}

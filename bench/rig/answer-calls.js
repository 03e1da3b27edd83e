/** Lets the parent process call these functions. See `startChild`. */
export function answerCalls(functions) {
  const usage = () => {
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
    return { cpu: (userCPUTime + systemCPUTime) / 1000, peak: (maxRSS * 1024) / 1e6 };
  };
  process.on("message", async ({ id, name, args }) => {
    process.send({ id, result: await { usage, ...functions }[name](...args) });
  });
  process.on("disconnect", () => process.exit());
  process.send({ id: 0 });
}

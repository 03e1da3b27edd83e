import { answerCalls } from "./answer-calls.js";

answerCalls({
  async start(env) {
    Object.assign(process.env, env);
    return (await import("../bare-probot.js")).url;
  },
});

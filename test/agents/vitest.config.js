import base from "../../vitest.config.js";
import { REAL_AGENTS } from "./agents.ts";

export default (env) => {
  const { resolve, test } = base(env);
  // The stories spend most of their time waiting for deadlines, so each agent gets a worker.
  const projects = REAL_AGENTS.map(({ name }) => ({
    resolve,
    // The file has another ending than the rest, so that `npm test` leaves it out.
    test: { ...test, name, include: ["test/agents/hooks.real.ts"], provide: { agent: name }, globalSetup: [] },
  }));
  return { test: { projects } };
};

import { z } from "zod";
import { finishAttempt } from "../actions/attempts.ts";
import { jobEnv } from "../actions/job-env.ts";
import { getRun } from "../actions/runs.ts";
import { RUN_CONCLUSIONS } from "../store/records.ts";
import type { Routes } from "./call.ts";

const Finish = z.object({ conclusion: z.enum(RUN_CONCLUSIONS).default("success") });

/** The sandbox's own routes, for whoever drives it from another process. */
export const controlRoutes: Routes = {
  "GET /_sandbox/runs/:id/env": (call) => ({
    status: 200,
    body: jobEnv(call.world, getRun(call.world, Number(call.param("id"))), call.query("job")),
  }),

  "POST /_sandbox/runs/:id/finish": (call) => {
    finishAttempt(call.world, getRun(call.world, Number(call.param("id"))), call.body(Finish).conclusion);
    return { status: 204 };
  },
};

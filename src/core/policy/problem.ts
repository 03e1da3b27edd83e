import { z } from "zod";

/** What is wrong at one place in a file. */
export const Problem = z.object({ line: z.number(), column: z.number(), message: z.string() });
export type Problem = z.infer<typeof Problem>;

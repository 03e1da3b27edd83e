import { z } from "zod";

/** Checks a value and hands it on untouched. A schema's own copy lacks unknown keys and `__proto__`, so its digest may differ. */
export function asWritten<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return z.custom<T>().superRefine((value, context) => {
    const [issue] = schema.safeParse(value).error?.issues ?? [];
    if (issue) context.addIssue({ code: "custom", path: issue.path, message: issue.message });
  });
}

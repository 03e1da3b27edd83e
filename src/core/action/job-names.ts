import { isMap, isScalar, parseDocument } from "yaml";

/** Whether a workflow has a job whose check run gets this name: for sure, or depending on what only its run knows. */
export function hasJob(workflow: string, check: string): "yes" | "maybe" | "no" {
  // No alias is expanded, so the work stays in proportion to the text.
  const jobs = parseDocument(workflow, { schema: "core", prettyErrors: false, uniqueKeys: false }).get("jobs");
  const answers = (isMap(jobs) ? jobs.items : []).map(({ key, value: job }) => {
    if (!isMap(job)) return "maybe";
    const name = job.get("name", true) ?? key;
    if (!isScalar(name)) return "maybe";
    const text = String(name.value);
    // A matrix adds its values to the name, and a called workflow the names of its own jobs.
    const extended = job.has("strategy") || job.has("uses");
    if (text.includes("${{")) return fits(text, check) ? "maybe" : "no";
    if (extended) return [" (", " / "].some((more) => check.startsWith(text + more)) || text === check ? "maybe" : "no";
    return text === check ? "yes" : "no";
  });
  return answers.includes("yes") ? "yes" : answers.includes("maybe") ? "maybe" : "no";
}

/** Whether the name starts as the template does, and has the rest of what stands between its expressions, in order. */
function fits(template: string, name: string): boolean {
  const [start = "", ...rest] = template.split("${{");
  let from = name.startsWith(start.trim()) ? start.trim().length : -1;
  for (const part of rest.map((one) => one.slice(one.lastIndexOf("}}") + 2).trim())) {
    const found = from < 0 ? -1 : name.indexOf(part, from);
    from = found < 0 ? -1 : found + part.length;
  }
  return from >= 0;
}

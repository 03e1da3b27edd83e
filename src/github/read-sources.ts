import { z } from "zod";
import { isWorkflow, type Source } from "../core/action/gate-steps.ts";
import { unless } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";

const blob = z.object({ text: z.string().nullish() }).nullish();
const found = z.object({ yml: blob, yaml: blob }).nullable();

/** The text of each workflow or action, in one request. Null for one that is missing, or that the App may not read. */
export async function readSources(github: RepositoryConnection, sources: Source[]): Promise<(string | null)[]> {
  const variables: Record<string, string> = {};
  const fields = sources.map((source, index) => {
    const { repository, revision, path } = source;
    const [owner = "", name = ""] = repository.split("/");
    const files = isWorkflow(source)
      ? { yml: path }
      : { yml: `${path && `${path}/`}action.yml`, yaml: `${path && `${path}/`}action.yaml` };
    Object.assign(variables, { [`owner${index}`]: owner, [`name${index}`]: name });
    const objects = Object.entries(files).map(([alias, file]) => {
      variables[`${alias}${index}`] = `${revision}:${file}`;
      return `${alias}: object(expression: $${alias}${index}) { ... on Blob { text } }`;
    });
    // An error in the run's own repository is a fault to be tried again, and no sign that the file is missing.
    const own = repository === `${github.repository.owner}/${github.repository.name}`;
    const alias = `${own ? "own" : "hint"}${index}`;
    return { alias, text: `${alias}: repository(owner: $owner${index}, name: $name${index}) { ${objects.join(" ")} }` };
  });
  const declared = Object.keys(variables).map((name) => `$${name}: String!`);
  const query = `query(${declared.join(", ")}) { ${fields.map(({ text }) => text).join("\n")} }`;
  const reply = await github.graphql(query, variables, z.record(z.string(), found));
  return fields.map(({ alias }) => (reply[alias]?.yml ?? reply[alias]?.yaml)?.text ?? null);
}

/** A merge base of the two, or null if they share no history. A second page comes without the diff. */
export async function readForkPoint(github: RepositoryConnection, base: Oid, head: Oid): Promise<Oid | null> {
  const parameters = { basehead: `${base}...${head}`, per_page: 1, page: 2 };
  const schema = z.object({ merge_base_commit: z.object({ sha: Oid }) });
  const page = await unless([404], github.rest("GET /repos/{owner}/{repo}/compare/{basehead}", parameters, schema));
  return page?.merge_base_commit.sha ?? null;
}

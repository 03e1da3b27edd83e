import { randomUUID } from "node:crypto";
import type { Cast } from "../../src/sandbox/script/create-cast.ts";
import { RestClient } from "../../src/sandbox/script/rest-client.ts";
import { POLICY, type World } from "./world.ts";

/** The owner's request to a path under the organization's URL. */
export async function asOwner({ sandbox, settle }: World, method: string, path: string, body?: object): Promise<void> {
  await new RestClient(`${sandbox.api}/orgs/acme`, "maintainer").request(method, path, body);
  await settle();
}

/** A new `.github` repository, guarded as the sandbox starts one. The last story's is renamed away. */
export async function newOrganization(world: World, policy?: string): Promise<Cast> {
  const url = `${world.sandbox.api}/repos/acme/.github`;
  const body = JSON.stringify({ name: `before-${randomUUID()}` });
  await fetch(url, { method: "PATCH", headers: { authorization: "token maintainer" }, body });
  await world.sandbox.addRepository(".github", { "README.md": "Hello", ...(policy && { [POLICY]: policy }) });
  return world.castIn("acme/.github");
}

export async function setRuleset({ maintainer }: Cast, fields: object): Promise<void> {
  const [ruleset] = await maintainer.send<{ id: number }[]>("GET", "/rulesets");
  await maintainer.send("PUT", `/rulesets/${ruleset?.id}`, fields);
}

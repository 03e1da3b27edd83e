import { RestClient } from "../../src/sandbox/script/rest-client.ts";
import type { World } from "./world.ts";

/** The owner's request to a path under the organization's URL. */
export async function asOwner({ sandbox, settle }: World, method: string, path: string, body?: object): Promise<void> {
  await new RestClient(`${sandbox.api}/orgs/acme`, "maintainer").request(method, path, body);
  await settle();
}

import type { World } from "./world.ts";

/** The App's requests for one step, apart from minting tokens. Steps are a second apart, as people's are. */
export async function cost(world: World, step: () => Promise<unknown>): Promise<string[]> {
  await world.wait(1100);
  const start = world.sandbox.requests.length;
  await step();
  await world.wait(1100);
  return world.sandbox.requests
    .slice(start)
    .map(({ method, path }) => `${method} ${path.replace(/^\/repos\/[^/]+\/[^/]+/, "").replace(/\/[0-9a-f]+$/, "")}`)
    .filter((request) => !request.endsWith("access_tokens"));
}

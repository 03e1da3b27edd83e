import type { Cast } from "../../src/sandbox/script/create-cast.ts";
import type { User } from "../../src/sandbox/script/user.ts";
import type { World } from "./world.ts";

/** Forks the story's repository, and gives everyone ready to act in the fork. */
export async function forkOf(world: World, owner: User): Promise<Cast> {
  const { full_name: repo } = await owner.send<{ full_name: string }>("POST", "/forks", {});
  return world.castIn(repo);
}

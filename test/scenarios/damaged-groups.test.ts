import { expect } from "vitest";
import { openStore } from "../../src/store/database/open-store.ts";
import { conclusions, groups, queued } from "../support/merge-queue.ts";
import { story } from "../support/world.ts";

story(
  "a revoke takes the green from a merge group whose row is damaged, and a new approval mends it",
  async ({ world }) => {
    const [a] = await queued(world, ["a", "b"]);
    const { db, close } = await openStore(world.env.DATABASE_URL as string, "beside");
    await db
      .updateTable("merge_groups")
      .set({ state: "{}" })
      .where("commit_id", "in", await groups(world))
      .execute();
    await close();

    await world.reviewer.comment(a, "/revoke");
    expect(await conclusions(world, a)).toEqual(["action_required", "action_required"]);
    await world.reviewer.approve(a);
    expect(await conclusions(world, a)).toEqual(["success", "success"]);
  },
);

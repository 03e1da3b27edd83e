import { setImmediate } from "node:timers/promises";
import { expect, it } from "vitest";
import { RightOfWay } from "../../src/server/right-of-way.ts";
import type { Lease } from "../../src/store/queue/leases.ts";
import { GREEN_PASS, URGENT } from "../../src/store/queue/queue.ts";

it("has a full lane wait for a quiet lane's pressing job, except to take a green away", async () => {
  const way = new RightOfWay();
  const start = (lane: number, priority: number) => {
    const lease = { lane, priority } as Lease;
    let end = () => {};
    void way.track(lease, new Promise((resolve) => (end = resolve)));
    return { lease, end };
  };
  const flood = Array.from({ length: 8 }, () => start(1, GREEN_PASS));
  const [withdrawal, revoke, bystander] = [start(1, URGENT), start(2, GREEN_PASS), start(3, 3)];
  const through: string[] = [];
  for (const [name, { lease }] of Object.entries({ flood: flood[0], withdrawal, revoke, bystander }))
    void way.giveWay(lease).then(() => through.push(name));

  await setImmediate();
  expect(through).toEqual(["withdrawal", "revoke", "bystander"]);
  revoke.end();
  await setImmediate();
  expect(through.at(-1)).toBe("flood");
});

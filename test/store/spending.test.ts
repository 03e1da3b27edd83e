import { expect, onTestFinished, test } from "vitest";
import { PutOff } from "../../src/core/errors.ts";
import { Pacer } from "../../src/server/pacer.ts";
import { openStoreToEdit } from "../../src/store/database/open-for-commands.ts";
import { dueLeases, type Lease } from "../../src/store/queue/leases.ts";
import { enqueueAll } from "../../src/store/queue/queue.ts";
import { openTestStore } from "./open-test-store.ts";

const NOW = 1_800_000_000_000;

test("two replicas share one count of writes", async () => {
  const one = await openTestStore();
  const other = await openStoreToEdit(one.url);
  onTestFinished(() => other.close());
  await enqueueAll(one.db, [{ kind: "pull-request", repository: 1, number: 1 }], NOW, { account: 7 });
  const [lease] = await dueLeases(one.db, NOW);
  const options = { metrics: { rateLimit: null as never }, pacing: true, now: () => NOW };

  const writes = [one, other].map(async ({ db }) => {
    const meter = await new Pacer({ ...options, db }).meter(lease as Lease);
    for (let made = 0; ; made++) {
      const refusal = await meter.before({ resource: "core", write: true, comment: false, content: 0 }).catch((e) => e);
      if (refusal instanceof PutOff) return made;
      expect(refusal).toBeUndefined();
    }
  });
  const [first = 0, second = 0] = await Promise.all(writes);
  // Both may take the last place.
  expect([48, 49]).toContain(first + second);
});

import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { probe } from "../store/marks.ts";
import { JOB_STATES, queueState } from "../store/queue/queue-state.ts";
import type { Store } from "../store/store.ts";
import type { Db } from "../store/tables.ts";

/** No label names a repository, a person or a branch: the route has no password. */
export class Metrics {
  readonly #own = new Registry();
  readonly answers = new Counter({
    name: "countersign_deliveries_total",
    help: "Webhook deliveries, by the status that they were answered with.",
    labelNames: ["status"],
    registers: [this.#own],
  });
  readonly recovered = new Counter({
    name: "countersign_deliveries_recovered_total",
    help: "Deliveries that had failed and were fetched from GitHub.",
    registers: [this.#own],
  });
  readonly runs = new Counter({
    name: "countersign_job_runs_total",
    help: "Runs of jobs, by kind and outcome.",
    labelNames: ["kind", "outcome"],
    registers: [this.#own],
  });
  readonly latency = new Histogram({
    name: "countersign_verdict_latency_seconds",
    help: "From storing an event until GitHub took the check run that it led to.",
    buckets: [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800],
    registers: [this.#own],
  });
  readonly rateLimit = new Gauge({
    name: "countersign_rate_limit_remaining",
    help: "Requests that an installation had left at GitHub's last answer.",
    labelNames: ["installation", "resource"],
    registers: [this.#own],
  });

  constructor(
    private readonly db: Db,
    private readonly now: () => number,
  ) {}

  /** In Prometheus's text format. The queue's figures are left out while the database does not answer. */
  async render(): Promise<string> {
    const now = this.now();
    const queue = await queueState(this.db, now).catch(() => null);
    const read = new Registry();
    const gauge = (name: string, help: string, labelNames: string[] = []): Gauge =>
      new Gauge({ name, help, labelNames, registers: [read] });
    gauge("process_resident_memory_bytes", "The memory that this process holds.").set(process.memoryUsage.rss());
    gauge("countersign_database_up", "Whether the database answered this scrape.").set(queue ? 1 : 0);
    if (queue) {
      const jobs = gauge("countersign_jobs", "Jobs in the queue, by state.", ["state"]);
      for (const state of JOB_STATES) jobs.set({ state }, queue.jobs.filter((job) => job.state === state).length);
      jobs.set({ state: "parked" }, queue.parked);
      const oldest = queue.jobs.find(({ state }) => state === "due")?.dueAt ?? now;
      const age = (now - oldest) / 1000;
      gauge("countersign_queue_age_seconds", "How long the oldest job that is due has been.").set(age);
      gauge("countersign_sweep_backlog", "Threads and repositories that wait for a sweep.").set(queue.backlog);
    }
    return Registry.merge([this.#own, read]).metrics();
  }
}

const PATIENCE = 3000;
const FRESH = 1000;
const TEXT = "text/plain; charset=utf-8";

type Route = (response: ServerResponse) => Promise<void>;

/** The routes for load balancers and monitors, by path. */
export function createStatusRoutes({ db, longestWait }: Store, metrics: Metrics): Map<string, Route> {
  const route =
    (answer: () => Promise<[status: number, body: string]>, type = TEXT): Route =>
    async (response) => {
      const [status, body] = await answer();
      response.writeHead(status, { "content-type": type, "cache-control": "no-store" }).end(body);
    };
  const isWritable = shared(() => takesWrites(db));
  const ready = async (): Promise<[number, string]> => {
    if (!(await Promise.race([isWritable(), sleep(PATIENCE, false, { ref: false })]))) {
      return [503, "The database takes no writes, so deliveries are refused.\n"];
    }
    // The probe may have had a sound connection, while deliveries wait on another.
    return longestWait() > PATIENCE ? [503, "The database has left a query unanswered.\n"] : [200, "ready\n"];
  };
  return new Map([
    ["/ping", route(async () => [200, "PONG"])],
    ["/healthz", route(async () => [200, "ok\n"])],
    ["/readyz", route(ready)],
    ["/metrics", route(async () => [200, await metrics.render()], Registry.PROMETHEUS_CONTENT_TYPE)],
  ]);
}

export function takesWrites(db: Db): Promise<boolean> {
  return probe(db).then(
    () => true,
    () => false,
  );
}

/** Anyone can ask, so an answer serves all who ask while it is found and for a moment after. */
function shared<T>(find: () => Promise<T>): () => Promise<T> {
  let answer: Promise<T> | undefined;
  return () => {
    answer ??= find().finally(() => {
      setTimeout(() => {
        answer = undefined;
      }, FRESH).unref();
    });
    return answer;
  };
}

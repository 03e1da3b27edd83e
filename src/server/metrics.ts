import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { JOB_STATES, queueState } from "../store/queue/queue-state.ts";
import type { Db } from "../store/tables.ts";

/** No label names a repository, a person or a branch: the route has no password. */
export class Metrics {
  readonly #db: Db;
  readonly #now: () => number;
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

  constructor(db: Db, now: () => number) {
    this.#db = db;
    this.#now = now;
  }

  /** In Prometheus's text format. The queue's figures are left out while the database does not answer. */
  async render(): Promise<string> {
    const now = this.#now();
    const queue = await queueState(this.#db, now).catch(() => null);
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
      gauge("countersign_queue_age_seconds", "How long the oldest job that is due has been.").set(
        (now - oldest) / 1000,
      );
      gauge("countersign_sweep_backlog", "Threads and repositories that wait for a sweep.").set(queue.backlog);
    }
    return Registry.merge([this.#own, read]).metrics();
  }
}

import { createHmac, randomUUID } from "node:crypto";
import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { text } from "node:stream/consumers";
import { APP } from "./accounts.ts";
import type { Limits } from "./limits.ts";

export interface Delivery {
  guid: string;
  event: string;
  // biome-ignore lint/suspicious/noExplicitAny: tests reach into payloads of every event's shape
  payload: Record<string, any>;
  /** The App's answer to the newest attempt: 0 if it gave none, absent until the first attempt ends. */
  status?: number;
}

export interface Attempt {
  id: bigint;
  delivery: Delivery;
  redelivery: boolean;
  deliveredAt: string;
  seconds: number;
  headers: Record<string, string>;
  status: number;
  answer: string;
}

export interface ReleaseOptions {
  /** The dropped deliveries that the deliveries API does not list either: all of them, or those that match. */
  traceless?: boolean | ((delivery: Delivery) => boolean);
}

interface Options {
  secret: string;
  limits: Limits;
  timestamp(): string;
  onDelivery(delivery: Delivery): void;
}

export class WebhookQueue {
  readonly log: Delivery[] = [];
  readonly attempts: Attempt[] = [];
  /** Deliveries go to each in turn. */
  urls: string[] = [];
  concurrency = 1;
  readonly #options: Options;
  #held: Delivery[] | undefined;
  readonly #waiting: { delivery: Delivery; redelivery: boolean }[] = [];
  readonly #senders = new Set<Promise<void>>();
  readonly #inFlight = new Set<AbortController>();
  #posted = 0;
  #closed = false;
  // Above 2^53 and rising by one, so a client that reads ids as doubles asks for the wrong delivery.
  #nextId = 2n ** 61n + BigInt(Date.now()) * 1024n + 1n;

  constructor(options: Options) {
    this.#options = options;
  }

  add(event: string, payload: object): void {
    const delivery = { guid: randomUUID(), event, payload };
    this.log.push(delivery);
    this.#options.onDelivery(delivery);
    if (this.#held) this.#held.push(delivery);
    else this.#enqueue(delivery, false);
  }

  hold(): void {
    this.#held ??= [];
  }

  /** Sends what `arrange` returns. What it leaves out is listed as a delivery that failed. */
  release(arrange = (held: Delivery[]): Delivery[] => held, { traceless = false }: ReleaseOptions = {}): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    const sent = arrange([...held]);
    const guids = new Set(sent.map(({ guid }) => guid));
    for (const delivery of held.filter(({ guid }) => !guids.has(guid))) {
      if (typeof traceless === "function" ? traceless(delivery) : traceless) continue;
      const headers = this.#headersOf(delivery, Buffer.from(JSON.stringify(delivery.payload)));
      const deliveredAt = this.#options.timestamp();
      this.#record({ delivery, redelivery: false, deliveredAt, seconds: 0, headers, status: 0, answer: "" });
    }
    for (const delivery of sent) this.#enqueue(delivery, false);
  }

  redeliver(delivery: Delivery): void {
    this.#enqueue(delivery, true);
  }

  async idle(): Promise<void> {
    while (this.#senders.size > 0) await Promise.all(this.#senders);
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const controller of this.#inFlight) controller.abort();
    await this.idle();
  }

  #enqueue(delivery: Delivery, redelivery: boolean): void {
    this.#waiting.push({ delivery, redelivery });
    if (this.#senders.size >= this.concurrency) return;
    const sender: Promise<void> = Promise.resolve().then(async () => {
      for (let next = this.#waiting.shift(); next; next = this.#waiting.shift()) {
        await this.#attempt(next.delivery, next.redelivery);
      }
      this.#senders.delete(sender);
    });
    this.#senders.add(sender);
  }

  async #attempt(delivery: Delivery, redelivery: boolean): Promise<void> {
    const body = Buffer.from(JSON.stringify(delivery.payload));
    if (this.#closed || body.length > this.#options.limits.webhookBytes) return;
    const headers = this.#headersOf(delivery, body);
    const started = performance.now();
    const deliveredAt = this.#options.timestamp();
    const outcome = await this.#post(headers, body).catch((error: Error) => ({ status: 0, answer: error.message }));
    const seconds = Math.round(performance.now() - started) / 1000;
    this.#record({ delivery, redelivery, deliveredAt, seconds, headers, ...outcome });
  }

  #record(attempt: Omit<Attempt, "id">): void {
    attempt.delivery.status = attempt.status;
    this.attempts.push({ id: this.#nextId++, ...attempt });
  }

  #headersOf(delivery: Delivery, body: Buffer): Record<string, string> {
    return {
      "Content-Type": "application/json",
      "User-Agent": "GitHub-Hookshot/sandbox",
      "X-GitHub-Event": delivery.event,
      "X-GitHub-Delivery": delivery.guid,
      "X-GitHub-Hook-ID": "1",
      "X-GitHub-Hook-Installation-Target-ID": String(APP.id),
      "X-GitHub-Hook-Installation-Target-Type": "integration",
      "X-Hub-Signature-256": `sha256=${createHmac("sha256", this.#options.secret).update(body).digest("hex")}`,
    };
  }

  #post(headers: Record<string, string>, body: Buffer): Promise<{ status: number; answer: string }> {
    const url = this.urls[this.#posted++ % this.urls.length];
    if (!url) return Promise.reject(new Error("no webhook URL is set"));
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), this.#options.limits.deliveryMilliseconds);
    this.#inFlight.add(controller);
    const send = url.startsWith("https:") ? httpsRequest : httpRequest;
    return new Promise<{ status: number; answer: string }>(function post(resolve, reject) {
      const request = send(url, { method: "POST", headers, signal: controller.signal }, (response) => {
        text(response).then((answer) => resolve({ status: response.statusCode ?? 0, answer }), reject);
      });
      request.on("error", (error: NodeJS.ErrnoException) => {
        // The receiver may have closed an idle connection just as it was used again.
        if (request.reusedSocket && /^(ECONNRESET|EPIPE)$/.test(error.code ?? "")) post(resolve, reject);
        else reject(error);
      });
      request.end(body);
    }).finally(() => {
      clearTimeout(timer);
      this.#inFlight.delete(controller);
    });
  }
}

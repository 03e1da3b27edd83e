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

interface Options {
  secret: string;
  limits: Limits;
  timestamp(): string;
  onDelivery(delivery: Delivery): void;
}

export class WebhookQueue {
  readonly log: Delivery[] = [];
  readonly attempts: Attempt[] = [];
  url: string | undefined;
  readonly #options: Options;
  #held: Delivery[] | undefined;
  #tail: Promise<void> = Promise.resolve();
  #inFlight: AbortController | undefined;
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

  release(arrange: (held: Delivery[]) => Delivery[] = (held) => held): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const delivery of arrange(held)) this.#enqueue(delivery, false);
  }

  redeliver(delivery: Delivery): void {
    this.#enqueue(delivery, true);
  }

  async idle(): Promise<void> {
    for (let seen: Promise<void> | undefined; seen !== this.#tail; await seen) seen = this.#tail;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#inFlight?.abort();
    await this.idle();
  }

  #enqueue(delivery: Delivery, redelivery: boolean): void {
    this.#tail = this.#tail.then(() => this.#attempt(delivery, redelivery));
  }

  async #attempt(delivery: Delivery, redelivery: boolean): Promise<void> {
    const body = Buffer.from(JSON.stringify(delivery.payload));
    if (this.#closed || body.length > this.#options.limits.webhookBytes) return;
    const headers = {
      "Content-Type": "application/json",
      "User-Agent": "GitHub-Hookshot/sandbox",
      "X-GitHub-Event": delivery.event,
      "X-GitHub-Delivery": delivery.guid,
      "X-GitHub-Hook-ID": "1",
      "X-GitHub-Hook-Installation-Target-ID": String(APP.id),
      "X-GitHub-Hook-Installation-Target-Type": "integration",
      "X-Hub-Signature-256": `sha256=${createHmac("sha256", this.#options.secret).update(body).digest("hex")}`,
    };
    const started = performance.now();
    const deliveredAt = this.#options.timestamp();
    const outcome = await this.#post(headers, body).catch((error: Error) => ({ status: 0, answer: error.message }));
    const seconds = Math.round(performance.now() - started) / 1000;
    delivery.status = outcome.status;
    this.attempts.push({ id: this.#nextId++, delivery, redelivery, deliveredAt, seconds, headers, ...outcome });
  }

  #post(headers: Record<string, string>, body: Buffer): Promise<{ status: number; answer: string }> {
    const { url } = this;
    if (!url) return Promise.reject(new Error("no webhook URL is set"));
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), this.#options.limits.deliveryMilliseconds);
    this.#inFlight = controller;
    const send = url.startsWith("https:") ? httpsRequest : httpRequest;
    return new Promise<{ status: number; answer: string }>((resolve, reject) => {
      send(url, { method: "POST", headers, agent: false, signal: controller.signal }, (response) => {
        text(response).then((answer) => resolve({ status: response.statusCode ?? 0, answer }), reject);
      })
        .on("error", reject)
        .end(body);
    }).finally(() => clearTimeout(timer));
  }
}

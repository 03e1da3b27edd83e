import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { EventEmitter, on, once } from "node:events";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { mockServer } from "../support/mock-server.ts";
import type { RealAgent, ToolCall } from "./agents.ts";

/** A request that the agent has made of its model, and that the test has yet to answer. */
interface Turn {
  body: unknown;
  answer(id: string, call: ToolCall | null): void;
}

export interface Model {
  url: string;
  next(): Promise<Turn>;
}

export interface Session {
  /** Has the model make a call, and gives what the agent sends back to it. */
  call(call: ToolCall): Promise<string>;
  end(): Promise<void>;
}

export async function scriptedModel(agent: RealAgent): Promise<Model> {
  const requests = new EventEmitter();
  const turns = on(requests, "turn");
  const url = await mockServer(async ({ url = "" }, text) => {
    if (!/\/messages(\?|$)|\/responses$|:streamGenerateContent/.test(url)) return { status: 404, body: {} };
    const body = JSON.parse(text);
    const events = await new Promise<{ type?: string }[]>((send) => {
      const answer: Turn["answer"] = (id, call) => send(agent.stream(id, call));
      // A request that offers no tools is for a title or the like.
      if (body.tools?.length > 0) requests.emit("turn", { body, answer });
      else answer("aside", null);
    });
    const lines = events.map(
      (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
    );
    return { headers: { "content-type": "text/event-stream" }, body: lines.join("") };
  });
  return { url, next: async () => (await turns.next()).value[0] };
}

/** Starts the agent with no variables but these, and waits until it asks its model what to do. */
export async function startSession(
  agent: RealAgent,
  model: Model,
  { cwd, env, resume }: { cwd: string; env: Record<string, string>; resume: boolean },
): Promise<Session> {
  const packages = process.env.AGENT_PACKAGES;
  if (!packages || Object.keys(networkInterfaces()).join() !== "lo")
    throw new Error("The agents run only where there is no network. Use .ci/try-agents.");
  const [script = "", ...args] = agent.argv(resume);
  const child = spawn(process.execPath, [join(packages, "node_modules", script), ...args], {
    cwd,
    env: { ...env, ...agent.env(model.url) },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const killGroup = (): void => {
    try {
      process.kill(-(child.pid as number), "SIGKILL");
    } catch {}
  };
  // What it leaves running would write to folders that are being removed.
  const exited = once(child, "exit").finally(killGroup);
  onTestFinished(async () => {
    if (child.exitCode === null && child.signalCode === null) killGroup();
    await exited;
  });
  const nextTurn = (): Promise<Turn> =>
    Promise.race([model.next(), exited.then(() => Promise.reject(new Error(`${agent.name} ended:\n${output}`)))]);

  let turn = await nextTurn();
  return {
    async call(call) {
      const id = `call_${randomBytes(8).toString("hex")}`;
      turn.answer(id, call);
      turn = await nextTurn();
      const results = within(turn.body).filter((part) => isObject(part) && agent.isResult(part));
      const texts = within(results.at(-1)).filter((part) => typeof part === "string");
      expect(texts.join("\n"), output).toContain(id);
      return texts.join("\n");
    },
    async end() {
      turn.answer("last", null);
      expect(await exited, output).toEqual([0, null]);
    },
  };
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** A value, and all that is nested in it. */
function within(value: unknown): unknown[] {
  return [value, ...(isObject(value) ? Object.values(value).flatMap(within) : [])];
}

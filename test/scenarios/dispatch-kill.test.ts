import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { pino } from "pino";
import { expect, it, onTestFinished } from "vitest";
import { sandboxEnv } from "../../src/cli/sandbox-env.ts";
import { type AppRequest, startSandbox } from "../../src/sandbox/start-sandbox.ts";
import { readSettings } from "../../src/server/settings.ts";
import { type RunningServer, startServer } from "../../src/server/start-server.ts";
import { runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { directCast } from "../support/direct-clone.ts";
import { DEPLOY, eventually, isDispatch, isRefLookup, newestCheck, setStage, UNGATED } from "../support/executions.ts";

/** The request at which the server dies: the first that matches after the claim. */
interface Kill {
  at: (request: AppRequest & { body: unknown }) => boolean;
  /** GitHub acts on the request all the same. */
  lands?: boolean;
}

const get = (pattern: RegExp) => (request: AppRequest) => request.method === "GET" && pattern.test(request.path);

const STEPS: [string, Kill, number][] = [
  ["claimed, listing earlier runs", { at: get(/deploy\.yml\/runs$/) }, 1],
  ["claimed, looking at the ref a last time", { at: isRefLookup }, 1],
  ["recorded as sending, before GitHub has the dispatch", { at: isDispatch }, 0],
  ["sent, before the answer", { at: isDispatch, lands: true }, 1],
  ["started, reading the run's commit", { at: get(/\/actions\/runs\/\d+$/) }, 1],
  ["done, before the ledger has the outcome", { at: ({ path }) => path === "/graphql" }, 1],
];

it.each(STEPS)("kill -9 when %s", async (_, kill, runs) => {
  const dir = tempFolder();
  const dataDir = join(dir, "data");
  const sandbox = await startSandbox({ dataDir });
  const env = { ...sandboxEnv(sandbox, dataDir), HOST: "127.0.0.1", PORT: "0" };
  let app: RunningServer | undefined;
  let ahead = 0;
  onTestFinished(async () => {
    await app?.stop();
    await sandbox.close();
  });
  const start = async () => {
    app = await startServer(readSettings(env), { log: pino({ enabled: false }), now: () => Date.now() + ahead });
    sandbox.deliverTo(app.url);
  };
  const settle = async () => {
    for (let delivered = -1; app && delivered !== sandbox.webhooks.log.length; await sandbox.idle()) {
      await sandbox.idle();
      delivered = sandbox.webhooks.log.length;
      await app.idle();
    }
  };
  await start();
  const cast = await directCast({ sandbox, repo: sandbox.repo, dir: join(dir, "clone"), settle });
  const issue = await setStage(cast, { [DEPLOY]: UNGATED });
  await cast.agent.comment(issue, "/dispatch deploy.yml target=prod");
  const { lines } = await newestCheck(cast);
  await app?.stop();
  app = undefined;

  const serve = runCli(dir, ["serve"], env);
  sandbox.deliverTo(await serve.printed(/(?<=Listening on )http:[/\d.:]+/));
  // Read without waiting, so that the fault below can look at it while it holds a request.
  const recorded = (type: string) => {
    const db = new Sqlite(join(dataDir, "countersign.db"), { readonly: true });
    const bodies = db.prepare("select body from ledger order by seq").pluck().all() as string[];
    db.close();
    return bodies.map((body) => JSON.parse(body).event).filter((event) => event.type === type);
  };
  // The signal is sent while the sandbox holds the request, so the server never sees an answer.
  sandbox.fail((request) => kill.at(request) && recorded("claimed").length > 0 && serve.child.kill("SIGKILL"), {
    status: 502,
    after: kill.lands,
    times: 1,
  });
  await cast.reviewer.comment(issue, lines);
  await serve.finished;
  expect(serve.child.signalCode).toBe("SIGKILL");
  expect(recorded("concluded")).toEqual([]);

  await start();
  await settle();
  ahead += 180_000;
  await eventually(async () => {
    await settle();
    expect(recorded("concluded")).toHaveLength(1);
  });
  const started = await cast.actions.runs();
  expect(started).toMatchObject(Array(runs).fill({ status: "in_progress" }));
  expect(recorded("concluded")).toMatchObject([
    { fate: started[0] ? { kind: "started", run: started[0].id } : { kind: "not-started" } },
  ]);
  expect(sandbox.requests.filter(isDispatch)).toHaveLength(1);
});

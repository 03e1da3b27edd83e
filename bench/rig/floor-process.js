import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { answerCalls } from "./answer-calls.js";

async function read(stream) {
  const chunks = [];
  await once(
    stream.on("data", (chunk) => chunks.push(chunk)),
    "end",
  );
  return Buffer.concat(chunks);
}

let working;

/** The least that any gate has to do for a push, with no library but SQLite. It decides nothing and shows nothing. */
answerCalls({
  async start(dir, api, requests) {
    const file = new Sqlite(join(dir, "floor.db"));
    file.exec(
      "pragma journal_mode = WAL; pragma synchronous = FULL; create table notes (id text primary key, note text)",
    );
    const insert = file.prepare("insert into notes values (?, ?)");
    const work = async (guid) => {
      for (const { path, body } of requests) {
        const [answer] = await once(request(api + path, { method: "POST" }).end(JSON.stringify(body)), "response");
        insert.run(guid + path, Object.keys(JSON.parse(await read(answer))).join());
      }
    };
    const server = createServer(async (delivery, response) => {
      const { "x-github-delivery": guid, "x-github-event": event } = delivery.headers;
      const body = await read(delivery);
      createHmac("sha256", "secret").update(body).digest();
      const { after } = JSON.parse(body);
      if (after) insert.run(guid, after);
      if (event === "pull_request") working = work(guid);
      response.writeHead(202).end();
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    return `http://127.0.0.1:${server.address().port}`;
  },
  idle: () => working,
});

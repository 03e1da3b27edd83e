import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

export interface Relay {
  host: string;
  /** Ends every connection, and each new one until `mend`. */
  cut(): void;
  mend(): void;
  /** Resolves when a connection sends this text. From there it waits, even past its sender's death, for the result's call. */
  holdAt(text: string): Promise<() => void>;
}

/** A network between the App and a server on loopback, which a test can break. */
export async function startRelay(host: string): Promise<Relay> {
  const { hostname, port } = new URL(`tcp://${host}`);
  const sockets = new Set<Socket>();
  let isCut = false;
  let hold: { text: string; resolve(release: () => void): void } | undefined;
  const server = createServer((client) => {
    if (isCut) return void client.destroy();
    const upstream = connect(Number(port), hostname);
    let held: Buffer[] | undefined;
    for (const socket of [client, upstream]) sockets.add(socket.on("error", () => {}));
    upstream.on("data", (chunk) => client.write(chunk)).on("close", () => client.end());
    client.on("close", () => held || upstream.end());
    client.on("data", (chunk) => {
      if (hold && chunk.includes(hold.text)) {
        held = [];
        hold.resolve(() => {
          upstream.write(Buffer.concat(held ?? []));
          held = undefined;
        });
        hold = undefined;
      }
      if (held) held.push(chunk);
      else upstream.write(chunk);
    });
  });
  const cut = (): void => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    cut();
    server.close();
  });
  return {
    host: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut,
    mend: () => {
      isCut = false;
    },
    holdAt: (text) => new Promise((resolve) => (hold = { text, resolve })),
  };
}

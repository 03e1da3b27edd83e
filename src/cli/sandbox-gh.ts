import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { stringify } from "yaml";
import { AGENT } from "../sandbox/accounts.ts";
import type { Sandbox } from "../sandbox/start-sandbox.ts";

export interface GhAccess {
  env: Record<string, string>;
  close(): void;
}

/** A socket's whole path has to fit in 103 bytes on macOS. */
const LONGEST_TEMPORARY_FOLDER = 70;

/**
 * Lets the real `gh` in. It speaks plain HTTP only to a Unix socket, so it gets a configuration of its own that names
 * one. Every request then ends here, whichever host it is for, and the sandbox refuses those for other hosts.
 */
export async function openToGh(sandbox: Pick<Sandbox, "web">, dataDir: string): Promise<GhAccess> {
  const { hostname, port } = new URL(sandbox.web);
  const parent = Buffer.byteLength(resolve(tmpdir())) > LONGEST_TEMPORARY_FOLDER ? "/tmp" : resolve(tmpdir());
  const folder = mkdtempSync(join(parent, "countersign-gh-"));
  const socket = join(folder, "socket");
  const server = createServer((client) => {
    const upstream = connect(Number(port), hostname);
    client.pipe(upstream).pipe(client);
    client.on("error", () => {}).on("close", () => upstream.destroy());
    upstream.on("error", () => client.destroy());
  });
  await once(server.listen(socket), "listening");

  const config = resolve(dataDir, "gh");
  mkdirSync(config, { recursive: true });
  writeFileSync(join(config, "config.yml"), stringify({ version: "1", http_unix_socket: socket }));
  // For a host with no token here, gh would take the user's real one from the system's keyring.
  const closed = { user: "off-in-the-sandbox", oauth_token: "none" };
  writeFileSync(join(config, "hosts.yml"), stringify({ "github.com": closed }));
  return {
    env: {
      GH_CONFIG_DIR: config,
      // gh drops the port from a remote's address, and looks for a remote on this host.
      GH_HOST: hostname,
      // gh never sends this one to github.com, as it would GH_TOKEN.
      GH_ENTERPRISE_TOKEN: AGENT.login,
      GH_NO_UPDATE_NOTIFIER: "1",
      GH_TELEMETRY: "false",
    },
    close() {
      server.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { UserError } from "../../core/errors.ts";
import type { Cast } from "../../sandbox/script/create-cast.ts";
import { KeyFile } from "../../store/ledger/key-file.ts";
import { DEFAULT_COUNT } from "../constants.ts";
import { withDatabase } from "../database.ts";
import { stopSignal } from "../long-running.ts";
import type { SandboxWithApp } from "../start-sandbox-with-app.ts";

interface Options {
  from?: string;
  count?: number;
}

export async function demo({ from, count }: Options): Promise<void> {
  if (from !== undefined) return replay(resolve(from), count ?? DEFAULT_COUNT);
  if (count !== undefined) throw new UserError("--count limits a replay. Name the repository with --from GIT_DIR.");
  return play();
}

async function play(): Promise<void> {
  const { playStories } = await import("../../demo/play-stories.ts");
  await onSandbox((cast, { sandbox: { repo }, env }, dir) => {
    const keyFile = new KeyFile(env.LEDGER_KEY_PATH as string);
    return withDatabase(env.DATABASE_URL as string, (db) =>
      playStories(cast, { db, repo, keyFile, dir, env }, console.log),
    );
  });
}

async function replay(gitDir: string, count: number): Promise<void> {
  const { listMergedBranches, replayBranches } = await import("../../demo/replay-branches.ts");
  const branches = await listMergedBranches(gitDir);
  const { right, wrong } = await onSandbox(async (cast) => {
    await cast.clone.copyHistory(gitDir);
    return replayBranches(cast, branches, count, console.log);
  });
  if (wrong > 0) throw new UserError(`${wrong} of ${right + wrong} branches gave a wrong result. See the lines above.`);
  if (right === 0)
    throw new UserError("Every merged branch was skipped, so nothing was shown. Try another repository.");
}

async function onSandbox<T>(act: (cast: Cast, running: SandboxWithApp, dir: string) => Promise<T>): Promise<T> {
  const { startSandboxWithApp } = await import("../start-sandbox-with-app.ts");
  const { createCast } = await import("../../sandbox/script/create-cast.ts");
  const dir = mkdtempSync(join(tmpdir(), "countersign-demo-"));
  const removeDir = (): void => rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  void stopSignal().then(() => {
    removeDir();
    process.exit(130);
  });
  try {
    const running = await startSandboxWithApp({ dataDir: join(dir, "data") });
    const { sandbox, appUrl, settle, close } = running;
    const { api, repo, remote } = sandbox;
    const casting = createCast({ api, repo, remote, appUrl, settle, cloneDir: join(dir, "clone") });
    return await casting.then((cast) => act(cast, running, dir)).finally(close);
  } finally {
    removeDir();
  }
}

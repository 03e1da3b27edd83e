import { createRequire } from "node:module";
import { printable } from "../../core/printable.ts";
import { runSelftest } from "../../selftest/selftest.ts";
import { type Environment, readSettings, withEnvFile } from "../../server/settings.ts";
import { confirm } from "../confirm.ts";
import { ProgressLine } from "../progress.ts";
import { readAdminTarget } from "./install.ts";

interface Options {
  appId?: string;
  yes?: boolean;
  timeout: number;
}

/** Standard output holds only the result, so that it can go to a file. */
export async function selftest(repo: string, { appId, yes, timeout }: Options): Promise<void> {
  const env = withEnvFile(".env", process.env);
  const target = await readAdminTarget({ repo, appId }, env);
  const progress = new ProgressLine();
  process.exitCode = await runSelftest({
    target,
    timeout,
    privateKey: keyOf(target.appId, env),
    version: createRequire(import.meta.url)("../../../package.json").version,
    say: (text) => progress.show(() => printable(text)),
    async confirm(plan) {
      progress.clear();
      console.error(plan);
      if (!yes) await confirm("Go ahead?");
    },
    print(line) {
      progress.clear();
      console.log(line);
    },
  }).finally(() => progress.clear());
}

function keyOf(appId: number, env: Environment): string | null {
  if (!env.PRIVATE_KEY?.trim() && !env.PRIVATE_KEY_PATH?.trim()) return null;
  const settings = readSettings(env);
  return settings.appId === appId ? settings.privateKey : null;
}

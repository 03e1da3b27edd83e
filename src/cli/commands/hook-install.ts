import { install } from "../../hook/install.ts";
import { INSTALLED_TIMEOUT } from "../../hook/options.ts";
import { readOptions } from "../hook.ts";
import { keepCompiled } from "../start-hook.ts";

export async function installHook(): Promise<void> {
  const args = process.argv.slice(process.argv.indexOf("install") + 1);
  for (const line of await install(readOptions(args, INSTALLED_TIMEOUT))) console.log(line);
  await keepCompiled();
}

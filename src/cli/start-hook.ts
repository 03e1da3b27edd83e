/**
 * The hook starts before every call of an agent, and loading and compiling its modules takes longer than starting Node.
 * So `scripts/bundle.js` joins them into one script, and V8's code for that is kept beside it.
 */

import type { Script } from "node:vm";
import type * as Hook from "./hook.ts";

/** The build writes the script's name here. After `tsc` alone there is none, and the modules are loaded one by one. */
const BUNDLE: string = "";

// An `import` of one of Node's modules loads all that it offers.
const builtin = process.getBuiltinModule;
const FOLDER = builtin("node:path").dirname(builtin("node:url").fileURLToPath(import.meta.url));
const CODE = `${FOLDER}/${BUNDLE}.${process.version}.${process.arch}`;

export async function startHook(args: string[]): Promise<never> {
  const { runHook } = BUNDLE ? runBundle() : await import("./hook.ts");
  return runHook(args, { program: builtin("node:path").dirname(FOLDER), online: () => import("../hook/online.ts") });
}

function runBundle(): typeof Hook {
  const { existsSync, readFileSync } = builtin("node:fs");
  const exports = {};
  compile(existsSync(CODE) ? readFileSync(CODE) : undefined).runInThisContext()(exports, builtin);
  return exports as typeof Hook;
}

function compile(cachedData?: Buffer): Script {
  const filename = `${FOLDER}/${BUNDLE}`;
  return new (builtin("node:vm").Script)(builtin("node:fs").readFileSync(filename, "utf8"), { filename, cachedData });
}

/** Keeps the code for this version of Node, if the program's folder can be written. The hook also works without it. */
export async function keepCompiled(): Promise<void> {
  if (!BUNDLE || builtin("node:fs").existsSync(CODE)) return;
  const { setFlagsFromString } = builtin("node:v8");
  setFlagsFromString("--no-lazy");
  const script = compile();
  setFlagsFromString("--lazy");
  const { replaceFile } = await import("../hook/files.ts");
  try {
    replaceFile(CODE, script.createCachedData(), 0o644);
  } catch {}
}

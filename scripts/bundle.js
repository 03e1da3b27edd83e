// Joins what `tsc` wrote into one file each for the two things that have to start at once: `--help`, and the hook (see
// src/cli/start-hook.ts).

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rolldown } from "rolldown";

const FOLDER = "dist/cli";

/** Gives the code of a module with its imports, and leaves the licences of the libraries in it beside that module. */
async function bundle(name, format, external) {
  const joined = await rolldown({ input: join(FOLDER, `${name}.js`), platform: "node", external });
  const [{ code, moduleIds }] = (await joined.generate({ format, minify: true })).output;
  const libraries = new Set(moduleIds.flatMap((id) => /^.*node_modules[/\\][^/\\]+/.exec(id) ?? []));
  const licences = [...libraries].flatMap((folder) =>
    readdirSync(folder)
      .filter((file) => /^licen[sc]e/i.test(file))
      .map((file) => `${folder.split(/[/\\]/).at(-1)}\n\n${readFileSync(join(folder, file), "utf8")}`),
  );
  writeFileSync(join(FOLDER, `${name}.LICENSES`), licences.join("\n"));
  return code;
}

writeFileSync(join(FOLDER, "subcommands.js"), await bundle("subcommands", "esm", /^\.\/commands\//));

const code = await bundle("hook", "cjs");

// V8 takes its code for any script of the same length, so the name has to tell them apart.
const name = `hook-bundle.${createHash("sha256").update(code).digest("hex").slice(0, 12)}`;
for (const old of readdirSync(FOLDER).filter((one) => one.startsWith("hook-bundle."))) rmSync(join(FOLDER, old));
writeFileSync(join(FOLDER, name), `(function (exports, require) {${code}\n})`);

const starter = join(FOLDER, "start-hook.js");
writeFileSync(starter, readFileSync(starter, "utf8").replace(/(?<=const BUNDLE = ")[^"]*/, name));
await (await import(`../${starter}`)).keepCompiled();

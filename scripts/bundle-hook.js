// Joins what `tsc` wrote for the hook into one script: see src/cli/start-hook.ts.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rolldown } from "rolldown";

const FOLDER = "dist/cli";

const bundle = await rolldown({ input: join(FOLDER, "hook.js"), platform: "node" });
const [{ code, moduleIds }] = (await bundle.generate({ format: "cjs", minify: true })).output;

const libraries = new Set(moduleIds.flatMap((id) => /^.*node_modules[/\\][^/\\]+/.exec(id) ?? []));
const licences = [...libraries].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[sc]e/i.test(name))
    .map((name) => `${folder.split(/[/\\]/).at(-1)}\n\n${readFileSync(join(folder, name), "utf8")}`),
);

// V8 takes its code for any script of the same length, so the name has to tell them apart.
const name = `hook-bundle.${createHash("sha256").update(code).digest("hex").slice(0, 12)}`;
for (const old of readdirSync(FOLDER).filter((one) => one.startsWith("hook-bundle."))) rmSync(join(FOLDER, old));
writeFileSync(join(FOLDER, name), `(function (exports, require) {${code}\n})`);
writeFileSync(join(FOLDER, "hook-bundle.LICENSES"), licences.join("\n"));

const starter = join(FOLDER, "start-hook.js");
writeFileSync(starter, readFileSync(starter, "utf8").replace(/(?<=const BUNDLE = ")[^"]*/, name));
await (await import(`../${starter}`)).keepCompiled();

import { resolve } from "node:path";
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    brief: { type: "boolean", default: false },
    against: { type: "string" },
    server: { type: "string" },
    open: { type: "string", default: "3000" },
    profile: { type: "string" },
  },
});

/** With `--brief`, a benchmark does the least that goes through all its code, and holds no figure against a target. */
export const BRIEF = values.brief;

/** The built checkout whose server is measured: this one, unless `--server` names another. */
export const CHECKOUT = resolve(values.server ?? resolve(import.meta.dirname, ".."));

/** The built checkout that `--against` names, for the parts that compare two servers. */
export const AGAINST = values.against && resolve(values.against);

/** The folder that `--profile` names. Each process of the rig leaves a CPU profile there. */
export const PROFILES = values.profile && resolve(values.profile);

/** How many pull requests the part `proposals` opens. */
export const OPEN = Number(values.open);

export const ARGUMENTS = positionals;

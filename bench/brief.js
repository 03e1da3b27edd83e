/** With `--brief`, a benchmark does the least that goes through all its code, and holds no figure against a target. */
export const BRIEF = process.argv.includes("--brief");

export const ARGUMENTS = process.argv.slice(2).filter((word) => word !== "--brief");

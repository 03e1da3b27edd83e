import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";

/** Git's variables that say where the repository is and whether to trust it. None changes what an object means. */
const KEPT =
  /^GIT_(DIR|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|CEILING_DIRECTORIES|DISCOVERY_ACROSS_FILESYSTEM|CONFIG_\w+)$/;

/** Starts git so that it sees objects and history as they are stored, and cannot reach the network. */
export function spawnGit(cwd: string, args: readonly string[]): ChildProcessWithoutNullStreams {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_") || KEPT.test(name));
  return spawn("git", ["-c", "core.useReplaceRefs=false", "-c", "core.warnAmbiguousRefs=true", ...args], {
    cwd,
    env: {
      ...Object.fromEntries(inherited),
      LC_ALL: "C",
      GIT_NO_REPLACE_OBJECTS: "1",
      GIT_GRAFT_FILE: "",
      GIT_NO_LAZY_FETCH: "1",
      // Older versions ignore GIT_NO_LAZY_FETCH. An empty list leaves them no transport.
      GIT_ALLOW_PROTOCOL: "",
    },
  });
}

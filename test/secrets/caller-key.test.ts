import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { callerKey } from "../../src/client/caller-key.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { Clone, writeFiles } from "../client/clone.ts";

const key = (env: NodeJS.ProcessEnv, cwd = tempFolder()) => callerKey(env, cwd, () => {})();

it("is made once, for its owner alone, and differs between users", () => {
  const HOME = tempFolder();
  expect(key({ HOME })).toBe(key({ HOME }));
  expect(statSync(join(HOME, ".local/state/countersign/key")).mode & 0o777).toBe(0o600);
  expect(key({ HOME, XDG_STATE_HOME: tempFolder() })).not.toBe(key({ HOME }));
});

it("can be given, unless it is short", () => {
  expect(key({ COUNTERSIGN_KEY: "x".repeat(32) })).toBe("x".repeat(32));
  expect(() => key({ COUNTERSIGN_KEY: "short" })).toThrow("32 or more");
});

it("is not kept in the work tree, and a damaged one is not used", () => {
  const [{ root }, state] = [new Clone({}), tempFolder()];
  expect(() => key({ HOME: root }, root)).toThrow("in the work tree");
  writeFiles(state, { "countersign/key": "" });
  expect(() => key({ XDG_STATE_HOME: state })).toThrow("holds no key");
  expect(() => key({ XDG_STATE_HOME: join(state, "countersign/key") })).toThrow("cannot be kept");
});

import { makeKey } from "../support/ssh-keys.ts";
import type { Edit, Setup } from "./histories/history.ts";
import { CODEOWNERS, POLICY_PATH, policyOf } from "./model/policies.ts";

export const ADMIN_KEY = makeKey("sk-ssh-ed25519@openssh.com", "admin");
export const BROKEN_POLICY = "approvals: plenty\n";

const WORKFLOW = `on:
  workflow_dispatch:
    inputs:
      target: { type: string, required: true }
jobs:
  deploy:
    runs-on: ubuntu-latest
    steps: [{ run: ./deploy }]
`;

/** It has its own name in it, so that no two files pass for a rename, and two lines that merge apart. */
function blank(path: string): string {
  return `${path}\n0\n.\n.\n.\n.\n0\n`;
}

/** The repository that a history starts from. */
export function projectOf({ policy, terms }: Setup): Record<string, string> {
  const paths = ["package.json", "src/a.ts", "src/b.ts", "src/c.ts", "src/untouched.ts"];
  return {
    [POLICY_PATH]: policyOf(policy, terms).text,
    ".github/CODEOWNERS": CODEOWNERS,
    ".github/workflows/deploy.yml": WORKFLOW,
    ...Object.fromEntries(paths.map((path) => [path, blank(path)])),
  };
}

export function edited(files: ReadonlyMap<string, string>, { path, text, bottom }: Edit): Map<string, string> {
  const result = new Map(files);
  const lines = (files.get(path) ?? blank(path)).split("\n");
  if (text === null) result.delete(path);
  else result.set(path, lines.with(bottom ? 6 : 1, text).join("\n"));
  return result;
}

export const SAMPLE_PROJECT: Record<string, string> = {
  ".github/workflows/deploy.yml": `name: Deploy

on:
  workflow_dispatch:
    inputs:
      target:
        description: Where to deploy
        type: choice
        options: [staging, prod]
        required: true
      dry_run:
        description: Only say what would happen
        type: boolean
        default: false

permissions:
  contents: read
  id-token: write

jobs:
  deploy:
    runs-on: ubuntu-latest
    environment: \${{ inputs.target }}
    steps:
      - run: echo "Deploying to $TARGET, dry run $DRY_RUN"
        env:
          TARGET: \${{ inputs.target }}
          DRY_RUN: \${{ inputs.dry_run }}
`,
  "README.md": "# app\n\nA small service that greets people who have signed in.\n",
  "package.json": `${JSON.stringify(
    { name: "app", version: "1.0.0", type: "module", scripts: { test: "node --test" } },
    null,
    2,
  )}\n`,
  "docs/guide.md": "# Guide\n\nSign in, then ask for a greeting. A session lasts for an hour.\n",
  "src/index.js": `import { isActive } from "./auth/session.js";

export function greet(session) {
  return isActive(session) ? "Hello, " + session.user : "Please sign in";
}
`,
  "src/auth/login.js": `import { startSession } from "./session.js";

export function login(user, verify) {
  return verify(user) ? startSession(user) : undefined;
}
`,
  "src/auth/session.js": `const LIFETIME = 60 * 60 * 1000;

export function startSession(user) {
  return { user, expires: Date.now() + LIFETIME };
}

export function isActive(session) {
  return session !== undefined && session.expires > Date.now();
}
`,
  "test/login.test.js": `import assert from "node:assert";
import test from "node:test";

test("a stranger gets no session", () => {
  assert.equal(login("stranger", () => false), undefined);
});
`,
};

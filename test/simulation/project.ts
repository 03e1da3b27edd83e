import { POLICIES } from "./model/policies.ts";

export const POLICY_PATH = ".github/countersign.yml";
export const BROKEN_POLICY = "approvals: plenty";

/** The repository that every history starts from. Each file ends in a newline that `Edit.text` leaves out. */
export const PROJECT: Record<string, string> = {
  [POLICY_PATH]: `${POLICIES.plain.text}\n`,
  ".github/workflows/deploy.yml": `on:
  workflow_dispatch:
    inputs:
      target: { type: string, required: true }
jobs:
  deploy:
    runs-on: ubuntu-latest
    steps: [{ run: ./deploy }]
`,
  "package.json": "0\n",
  "src/a.ts": "0\n",
  "src/b.ts": "0\n",
  "src/c.ts": "0\n",
  "src/untouched.ts": "0\n",
};

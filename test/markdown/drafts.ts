import { jobsOnPullRequests } from "../../src/core/action/check-names.ts";
import { Endings } from "../../src/core/draft/endings.ts";
import { DEFAULT_POLICY, type Policy } from "../../src/core/policy/policy.ts";
import { atOnce } from "../../src/core/steps.ts";
import { type Draft, deriveDraft } from "../../src/markdown/derive-draft.ts";

export const URL = "https://github.com/acme/shop";

const PATHS =
  `README.md run Dockerfile config.yml docs/ docs/guide.md docs/café.md pages/ pages/[id].tsx test/ test/auth/ test/guide.md
  .github/ .github/workflows/ .github/workflows/ci.yml .github/workflows/deploy.yml
  src/ src/a.ts src/b.ts src/c.ts src/legacy/ src/api/ src/api/index.ts src/auth/ src/auth/index.ts src/auth/session.ts
  src/billing/ src/billing/invoice.ts
  tsconfig.json src/util.ts src/api/util.ts src/auth/util.ts src/billing/util.ts`.split(/\s+/);

interface Options {
  policy?: Policy;
  /** Paths that the repository has as well. */
  more?: string[];
  workflows?: Record<string, string>;
}

/** The draft of an issue in a small repository. */
export function derive(
  body: string,
  { policy = DEFAULT_POLICY, workflows = {}, more = [] }: Options = {},
): ReturnType<typeof deriveDraft> {
  const bare = (path: string): string => path.replace(/\/$/, "");
  const all = [...PATHS, ...more];
  return deriveDraft({ title: "Work", body }, policy, {
    url: URL,
    existing: (paths) => all.filter((path) => paths.includes(bare(path))),
    endingIn(names) {
      const endings = new Endings(names);
      for (const path of all) endings.add(path);
      return endings.found;
    },
    jobs: () =>
      atOnce(jobsOnPullRequests(Object.entries(workflows).map(([name, text]) => [`.github/workflows/${name}`, text]))),
  });
}

export function draftOf(body: string, options?: Options): Draft {
  const draft = derive(body, options);
  if ("problems" in draft) throw new Error(JSON.stringify(draft.problems));
  return draft;
}

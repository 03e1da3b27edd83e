import { digest } from "../digest.ts";
import type { Digest } from "../ids.ts";
import { DEPENDABOT, RENOVATE } from "./known-agents.ts";

/**
 * The paths that have a class in every repository. Names are in lower case, since they are tested on a folded path (see
 * `foldPath`), and `*` stays within one name.
 */
interface PathList {
  /** Files, in any folder. A folder of that name holds ordinary code. */
  files?: string;
  /** Folders with all that they hold, in any folder, and a file or link of that name. */
  folders?: string;
  /** Files at the root, whose names mean something else further down. */
  atRoot?: string;
}

const CI: PathList = {
  folders: `
    .github/workflows .github/actions .github/workflow-templates .gitea/workflows .gitea/actions
    .forgejo/workflows .forgejo/actions .depot/workflows .gitlab/ci .gitlab-ci .circleci .buildkite .jenkins
    .azure-pipelines .azurepipelines .azuredevops .pipelines .vsts-ci .cirrus .woodpecker .semaphore .teamcity .tekton
    .harness .lighthouse .jfrog-pipelines .evergreen .kokoro .cloudbuild .codebuild .rwx .eas/workflows zuul.d .zuul.d
    bamboo-specs ci_scripts
  `,
  files: `
    action.yml jenkinsfile *.jenkinsfile jenkins-x*.yml *.gitlab-ci.yml .travis.yml
    azure-pipeline*.yml .azure-pipeline*.yml *.azure-pipelines.yml .vsts-ci*.yml bitbucket-pipelines.yml
    appveyor.yml .appveyor.yml .cirrus.yml .cirrus.star .drone.yml .drone.star .drone.jsonnet .woodpecker.yml
    buildkite.yml buildkite.json buildkite.*.yml cloudbuild*.yml cloudbuild.json *.cloudbuild.yml buildspec*.yml
    codemagic.yml bitrise.yml codefresh.yml codeship-*.yml wercker.yml .vela.yml screwdriver.yml .taskcluster.yml
    zuul.yml .zuul.yml .packit.yml packit.yml .prow.yml .evergreen.yml .space.kts .semaphore.yml
  `,
  // A link at one of these would stand in for the folders above.
  atRoot: ".gitea .forgejo .depot .gitlab .eas",
};

/** Who may approve, and the settings of bots that approve, merge or change the repository's settings. */
const MERGING: PathList = {
  folders: ".github/codeowners .mergify .aviator .prow .allstar .github/policies .github/chainguard",
  files: `
    codeowners owners owners_aliases .github/countersign.yml .github/settings.yml .asf.yml
    .mergify.yml .github/mergify.yml .kodiak.toml bors.toml rust-bors.toml triagebot.toml
    .bulldozer.yml .bulldozer.v1.yml .policy.yml .pullapprove.yml .github/mergeable.yml .github/auto-merge.yml
    .github/auto-approve.yml .github/autoapproval.yml .github/sync-repo-settings.yml .github/fabricbot.json
    .github/pull.yml .cm/*.cm reviewpad.yml .github/dependabot.yml
    renovate.json renovate.json5 renovate.jsonc .renovaterc .renovaterc.json .renovaterc.json5 .renovaterc.jsonc
  `,
  atRoot: ".cm",
};

/**
 * What agents read as instructions, and their settings: permissions, hooks, tools and what they may not see. An editor's
 * settings configure its agent, and where a file system ignores letter case a page named `gemini.md` is `GEMINI.md`.
 */
const AGENTS: PathList = {
  folders: `
    .github/instructions .github/prompts .github/agents .github/chatmodes .github/skills .github/hooks .github/copilot
    .github/plugin .gitlab/duo .agent .agents .ai .rules .ruler .rulesync .specify .taskmaster .serena .tessl
    .adal .aiassistant .aider* .amazonq .amp .antigravity .augment .bob .bolt .claude .claude-plugin .cline .clinerules*
    .codebuddy .codebuff .codeium .codex .codex-plugin .cody .comate .commandcode .conductor .continue .copilot .cortex
    .cosine .crush .cursor .cursor-plugin .deepagents .devin .factory .firebender .forge .gemini .goose .gptme .greptile
    .grok .hermes .idx .iflow .jules .junie .kilo .kilocode .kimi .kimi-code .kiro .kode .letta .lingma .lovable .mcpjam
    .mux .neovate .ona .openclaw .opencode .openhands .pi .pochi .qoder .qodo .qwen .reasonix .refact .roo .rovodev
    .sourcegraph .tabnine .takt .trae .verdent .vibe .vtcode .warp .windsurf .zencoder
    .cursorrules .windsurfrules .roorules* .kilocoderules* .traerules .continuerules .voidrules
  `,
  files: `
    agents.md agents.*.md agent.md claude.md claude.*.md gemini.md qwen.md warp.md crush.md crush.local.md skill.md
    .github/copilot*instructions.md *.instructions.md *.prompt.md *.agent.md *.chatmode.md
    .github/git-commit-instructions.md .hermes.md .augment-guidelines .goosehints .openhands_instructions .roomodes .kilocodemodes
    mcp.json .mcp.json mcp_config.json gemini-extension.json skills-lock.json .claude.json .continuerc.json
    opencode.json opencode.jsonc .opencode.json crush.json .crush.json kilo.json kilo.jsonc firebender.json
    codebuff.json gptme.toml vtcode.toml .forge.toml .coderabbit.yml .pr_agent.toml greptile.json
    .vscode/settings.json .zed/settings.json *.code-workspace
    .aiexclude .aiignore .augmentignore .claudeignore .clineignore .codeiumignore .codexignore .continueignore
    .copilotignore .cursorignore .cursorindexingignore .devinignore .geminiignore .gooseignore .kilocodeignore
    .kiroignore .qoderignore .qwenignore .rooignore .vibeignore .warpindexingignore
  `,
  atRoot: `
    amazonq.md codebuddy.md codex.md conventions.md iflow.md octo.md opencode.md reasonix.md replit.md review.md
    forge.yml sweep.yml .vscode .zed
  `,
};

const DEPENDENCIES: PathList = {
  files: `
    package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml bun.lock bun.lockb
    deno.json deno.jsonc deno.lock jsr.json bower.json
    pyproject.toml setup.py setup.cfg pipfile pipfile.lock poetry.lock uv.lock pdm.lock pylock.toml pylock.*.toml
    *requirements.txt *requirements.in requirements*.txt requirements*.in requirements/*.txt requirements/*.in constraints*.txt
    environment.yml conda-lock.yml pixi.toml pixi.lock
    go.mod go.sum go.work go.work.sum cargo.toml cargo.lock gemfile gemfile.lock gems.rb gems.locked *.gemspec
    composer.json composer.lock pom.xml *.gradle *.gradle.kts gradle.lockfile *.versions.toml
    gradle-wrapper.properties gradle-wrapper.jar maven-wrapper.properties *.sbt project.clj deps.edn
    *.csproj *.fsproj *.vbproj packages.config packages.lock.json directory.packages.props directory.build.props
    global.json paket.dependencies paket.lock package.swift package.resolved podfile podfile.lock *.podspec
    cartfile cartfile.resolved pubspec.yaml pubspec.lock mix.exs mix.lock rebar.config rebar.lock gleam.toml
    *.cabal cabal.project stack.yaml stack.yaml.lock *.opam dune-project conanfile.txt conanfile.py conan.lock
    vcpkg.json module.bazel module.bazel.lock workspace.bazel build.zig.zon renv.lock project.toml manifest.toml
    cpanfile *.rockspec flake.nix flake.lock .terraform.lock.hcl chart.yaml chart.lock
  `,
};

/** The tools that a project installs, and their versions. */
const TOOLS: PathList = {
  files: `
    .tool-versions mise.toml .mise.toml mise.*.toml .mise.*.toml mise.lock mise/config.toml .mise/config.toml .rtx.toml
    .prototools aqua.yml .aqua.yml aqua-checksums.json devbox.json devbox.lock devenv.yml devenv.lock
    brewfile brewfile.lock.json mintfile dotnet-tools.json rust-toolchain rust-toolchain.toml .sdkmanrc
    .nvmrc .node-version .bun-version .python-version .ruby-version .go-version .java-version .swift-version
    .terraform-version .bazelversion .pre-commit-config.yml prek.toml
  `,
  atRoot: "shell.nix devenv.nix",
};

/** What decides where dependencies come from, or what a checkout holds. */
const SOURCES: PathList = {
  folders: ".yarn/releases .yarn/plugins",
  files: `
    .npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs .pnpmfile.mjs bunfig.toml pip.conf pip.ini uv.toml poetry.toml .condarc
    nuget.config .cargo/config.toml .cargo/config .bundle/config .mvn/extensions.xml .mvn/maven.config .mvn/settings.xml
    .gitmodules .gitattributes .lfsconfig
  `,
};

/** What runs on a person's machine when they commit, or merely open the checkout. */
const HOOKS: PathList = {
  folders: `
    .husky .githooks .git-hooks .git_hooks .hooks .lefthook .lefthook-local .cargo-husky .vite-hooks .devcontainer
    .config/lefthook githooks
  `,
  files: `
    lefthook.yml lefthook.toml lefthook.json lefthook.jsonc lefthook-local.* .lefthook.* .lefthook-local.*
    .huskyrc* husky.config.* .lintstagedrc* lint-staged.config.* .simple-git-hooks.* simple-git-hooks.json
    simple-git-hooks.js simple-git-hooks.cjs .pre-commit-hooks.yml .overcommit.yml captainhook.json grumphp.yml hk.pkl
    pre-commit pre-push commit-msg prepare-commit-msg post-commit post-checkout post-merge post-rewrite pre-rebase
    pre-merge-commit .envrc .devcontainer.json .gitpod.yml .replit .vscode/tasks.json
  `,
};

export const PATH_LISTS = {
  CI,
  "Approving and merging": MERGING,
  "Agents' rules and settings": AGENTS,
  "Manifests and lock files": DEPENDENCIES,
  "Tool manifests": TOOLS,
  "Where code comes from": SOURCES,
  "Git hooks and start-up scripts": HOOKS,
};

/** `Jenkinsfile.release` is a pipeline, and `jenkinsfile.go` or `jenkinsfile-syntax.md` is only about one. */
const NAMED_JENKINSFILE =
  /jenkinsfile[._-](?!(?:[^/]*\.)?(?:go|java|kt|py|rb|rs|[cm]?[jt]sx?|mdx?|adoc|rst|html|png|svg)$)[^/]*/;

/** Whatever runs with the repository's secrets, says who may approve, or tells an agent what to do. */
const CRITICAL = compile([CI, MERGING, AGENTS], [NAMED_JENKINSFILE.source]);

/** These are HIGH, and the updaters have a criterion for them. */
export const MANIFEST = compile([DEPENDENCIES, TOOLS]);

/** These are HIGH, and nobody has a criterion for them. */
const SOURCE_SETTING = compile([SOURCES, HOOKS]);

const MIGRATION = /(?:^|\/)(?:migrations?|db\/migrate|db\/changelog|alembic\/versions|flyway|liquibase)\/./s;

/** Tested on the path in lower case. `.mdx` is code, and a `.txt` is prose only by its place or name. */
const PROSE =
  /\.(?:md|markdown|rst|adoc|asciidoc)$|(?:^|\/)(?:readme|licen[cs]e|copying|notice|authors|changelog|changes|contributing)(?:\.txt)?$|^docs?\/(?!(?:.*\/)?cmakelists\.txt$).*\.txt$/s;

/** One expression for the lists. `.yml` stands for `.yaml` too. */
export function compile(lists: PathList[], moreFiles: string[] = []): RegExp {
  const names = (key: keyof PathList): string[] =>
    lists
      .flatMap((list) => list[key]?.match(/\S+/g) ?? [])
      .flatMap((name) => (name.endsWith(".yml") ? [name, name.replace(/yml$/, "yaml")] : [name]));
  const parts = (key: keyof PathList, end: string): string[][] =>
    names(key).map((name) => [...[...name].map((one) => (one === "*" ? "[^/]*" : one.replace(".", "\\."))), end]);
  const anywhere = [...parts("files", "$"), ...parts("folders", "(?:/|$)"), ...moreFiles.map((one) => [one, "$"])];
  const atRoot = parts("atRoot", "$");
  return new RegExp(`${atRoot.length > 0 ? `^${factor(atRoot)}|` : ""}(?:^|/)${factor(anywhere)}`, "s");
}

/** The alternatives with their common starts written once, so that more of them do not make a path slower to test. */
function factor(alternatives: string[][]): string {
  const byFirst = new Map<string, string[][]>();
  for (const [first = "", ...rest] of alternatives) byFirst.set(first, [...(byFirst.get(first) ?? []), rest]);
  const branches = [...byFirst].map(([first, rests]) => (first === "" ? "" : first + factor(rests)));
  return branches.length === 1 ? branches.join("") : `(?:${branches.join("|")})`;
}

/**
 * The lists that a verdict depends on and no policy states. Each decision names the ones that it was made under, so
 * they can change in any release without breaking a replay.
 */
export interface BuiltIn {
  /** The sources of regular expressions, which take the flag `s`. */
  patterns: Record<"critical" | "manifest" | "sourceSetting" | "migration" | "prose", string>;
  /** The accounts that have a criterion for manifests and lock files. */
  updaters: number[];
  /** The policy's agents whose accounts have it too. */
  updaterNames?: string[];
  /** The source of an expression for the workflows that it lets them modify. It is tested on the exact path. */
  updatedWorkflow?: string;
  /** With no objective, work that no criterion covers waits for permission. Without this it fails. */
  asksPermission?: true;
}

export const BUILT_IN: BuiltIn = {
  patterns: {
    critical: CRITICAL.source,
    manifest: MANIFEST.source,
    sourceSetting: SOURCE_SETTING.source,
    migration: MIGRATION.source,
    prose: PROSE.source,
  },
  updaters: [DEPENDABOT, RENOVATE],
  updaterNames: ["dependabot", "renovate"],
  updatedWorkflow: /^\.github\/workflows\/[^/]+\.ya?ml$/.source,
  asksPermission: true,
};

export const BUILT_IN_DIGEST: Digest = digest(BUILT_IN);

export type Patterns = Record<keyof BuiltIn["patterns"], RegExp>;

const compiled = new WeakMap<BuiltIn, Patterns>();

export function patternsOf(builtIn: BuiltIn): Patterns {
  if (!compiled.has(builtIn)) {
    const patterns = Object.entries(builtIn.patterns).map(([name, source]) => [name, new RegExp(source, "s")]);
    compiled.set(builtIn, Object.fromEntries(patterns));
  }
  return compiled.get(builtIn) as Patterns;
}

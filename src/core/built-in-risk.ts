/** Each pattern is tested on a folded path: see `foldPath`. */
const anywhere = (names: string[]): RegExp => new RegExp(`(?:^|/)(?:${names.join("|")})(?:/|$)`, "s");
const file = (names: string[]): RegExp => new RegExp(`(?:^|/)(?:${names.join("|")})$`, "s");
const literal = (names: string): string[] =>
  names
    .trim()
    .split(/\s+/)
    .map((name) => name.replaceAll(".", "\\.").replaceAll("*", "[^/]*"));

/** Whatever runs with the repository's secrets, says who may approve, or tells an agent what to do. */
export const CRITICAL = anywhere(
  literal(`
    .github/workflows .github/actions .github/workflow-templates action.yml action.yaml
    .gitlab-ci.yml .circleci .buildkite jenkinsfile azure-pipelines.yml .travis.yml
    codeowners .github/countersign.yml .github/countersign.yaml .github/settings.yml
    agents.md agents.*.md agent.md claude.md claude.*.md gemini.md qwen.md warp.md crush.md skill.md
    .github/copilot-instructions.md .github/instructions .github/prompts .github/agents .github/chatmodes
    .github/skills .github/hooks .github/copilot *.instructions.md *.prompt.md *.agent.md
    .agent .agents .claude .claude-plugin .codex .cursor .cursorrules .cursorignore .gemini .jules .devin
    .windsurf .windsurfrules .clinerules .cline .roo .roorules* .roomodes .kilocode .kiro .junie .amazonq
    .continue .augment .augment-guidelines .trae .openhands .opencode opencode.json opencode.jsonc .goosehints
    .aider* .rules mcp.json .mcp.json
  `),
);

/** Dependency manifests and lock files. */
export const MANIFEST = file(
  literal(`
    package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml bun.lock bun.lockb
    deno.json deno.jsonc deno.lock jsr.json bower.json
    pyproject.toml setup.py setup.cfg pipfile pipfile.lock poetry.lock uv.lock pdm.lock pylock.toml pylock.*.toml
    *requirements.txt *requirements.in requirements*.txt requirements*.in requirements/*.txt requirements/*.in constraints*.txt
    environment.yml environment.yaml conda-lock.yml pixi.toml pixi.lock
    go.mod go.sum go.work go.work.sum cargo.toml cargo.lock gemfile gemfile.lock gems.rb gems.locked *.gemspec
    composer.json composer.lock pom.xml *.gradle *.gradle.kts gradle.lockfile *.versions.toml
    gradle-wrapper.properties gradle-wrapper.jar maven-wrapper.properties *.sbt project.clj deps.edn
    *.csproj *.fsproj *.vbproj packages.config packages.lock.json directory.packages.props directory.build.props
    global.json paket.dependencies paket.lock package.swift package.resolved podfile podfile.lock *.podspec
    cartfile cartfile.resolved pubspec.yaml pubspec.lock mix.exs mix.lock rebar.config rebar.lock gleam.toml
    *.cabal cabal.project stack.yaml stack.yaml.lock *.opam dune-project conanfile.txt conanfile.py conan.lock
    vcpkg.json module.bazel module.bazel.lock workspace.bazel build.zig.zon renv.lock project.toml manifest.toml
    cpanfile *.rockspec flake.nix flake.lock .terraform.lock.hcl chart.yaml chart.lock
  `),
);

/** What decides where dependencies come from, or what a checkout holds. */
export const SOURCE_SETTING = file(
  literal(`
    .npmrc .yarnrc .yarnrc.yml .yarn/releases/* .pnpmfile.cjs bunfig.toml pip.conf uv.toml nuget.config
    .cargo/config.toml .cargo/config .gitmodules .gitattributes .lfsconfig
  `),
);

export const MIGRATION = /(?:^|\/)(?:migrations?|db\/migrate|db\/changelog|alembic\/versions|flyway|liquibase)\/./s;

/** Tested on the path in lower case. `.mdx` is code, and a `.txt` is prose only by its place or name. */
export const PROSE =
  /\.(?:md|markdown|rst|adoc|asciidoc)$|(?:^|\/)(?:readme|licen[cs]e|copying|notice|authors|changelog|changes|contributing)(?:\.txt)?$|^docs?\/(?!(?:.*\/)?cmakelists\.txt$).*\.txt$/s;

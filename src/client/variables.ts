import { SECRET_PLACEHOLDER } from "../core/action/placeholder.ts";
import { UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import { type CallerKey, keyedHash } from "./caller-key.ts";

/** The variables that are published: those that `--env` names, and those that load code. */
export function shownVariables(names: string[], env: NodeJS.ProcessEnv): Record<string, string> {
  const token = names.find((name) => /^(GH|GITHUB)_TOKEN$/i.test(name));
  if (token) throw new UserError(`--env would publish ${token}. Leave it out: the program inherits it anyway.`);
  const loaders = Object.keys(env).filter((name) => loadsCode(name) && env[name] !== "");
  return Object.fromEntries(
    [...names, ...loaders].map((name) => [name, steadyValue(name, readVariable("--env", name, env))]),
  );
}

/** An action's `secrets`, for the variables that `--secret` names. */
export function hashSecrets(names: string[], env: NodeJS.ProcessEnv, key: CallerKey): Record<string, Digest> | null {
  const hashes = names.map((name): [string, Digest] => {
    if (loadsCode(name) || /^PATH$/i.test(name)) {
      throw new UserError(`--secret cannot hide ${name}: it loads code, so the approver has to see it. Leave it out.`);
    }
    const value = readVariable("--secret", name, env);
    return [name, keyedHash(key(), ["variable", name], value)];
  });
  return hashes.length > 0 ? Object.fromEntries(hashes) : null;
}

export function fillSecrets(text: string, env: NodeJS.ProcessEnv): string {
  return text.replace(SECRET_PLACEHOLDER, (_, name: string) => env[name] ?? "");
}

function readVariable(option: string, name: string, env: NodeJS.ProcessEnv): string {
  if (name.includes("=")) throw new UserError(`${option} takes a name alone. Set the variable before you run this.`);
  const value = env[name];
  if (typeof value === "string") return value;
  // It may be a value that was given in the name's place.
  const shown = /^[A-Z]{1,12}(?:_[A-Z\d]{1,12})*$/.test(name) ? `${name}, which` : "a variable that";
  throw new UserError(`${option} names ${shown} is not set. Set it, and give its name, not its value.`);
}

/** Variables through which a loader, a shell, a runtime or a common tool takes code. Each is a whole name's pattern. */
const CODE_VARIABLES = [
  "LD_(PRELOAD|LIBRARY_PATH|AUDIT) DYLD_.+ LIBPATH GCONV_PATH OPENSSL_(CONF|ENGINES|MODULES)",
  "BASH_ENV BASH_FUNC_.+ BASHOPTS SHELLOPTS ENV PS4 ZDOTDIR FPATH",
  "NODE_(OPTIONS|PATH|REPL_EXTERNAL_MODULE) BUN_OPTIONS NPM_CONFIG_(SCRIPT_SHELL|NODE_OPTIONS|GIT) YARN_YARN_PATH",
  "PYTHON(PATH|HOME|STARTUP|USERBASE|WARNINGS|BREAKPOINT|PYCACHEPREFIX|PLATLIBDIR|INSPECT) PYTEST_(ADDOPTS|PLUGINS)",
  "PERL5(LIB|OPT|DB) PERLLIB RUBY(OPT|LIB) GEM_(HOME|PATH) BUNDLE_GEMFILE PHPRC PHP_INI_SCAN_DIR",
  "LUA_(INIT|PATH|CPATH)(_5_.)? TCLLIBPATH AWK(LIB)?PATH R_(PROFILE|PROFILE_USER|LIBS|LIBS_USER) JULIA_LOAD_PATH",
  "CLASSPATH JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS (JAVA|MAVEN|GRADLE|SBT)_OPTS ERL_([AZ]?FLAGS|LIBS)",
  "DOTNET_(STARTUP_HOOKS|ADDITIONAL_DEPS) GOFLAGS RUSTFLAGS RUSTC(_WORKSPACE)?_WRAPPER",
  "GIT_(SSH|SSH_COMMAND|ASKPASS|EXEC_PATH|EXTERNAL_DIFF|PROXY_COMMAND|TEMPLATE_DIR|CONFIG(_.+)?) (SSH|SUDO)_ASKPASS",
  "MAKEFILES (GNU)?MAKEFLAGS TAR_OPTIONS RSYNC_RSH TF_CLI_(ARGS(_.+)?|CONFIG_FILE) HELM_PLUGINS",
  "ANSIBLE_(CONFIG|LIBRARY|.+_PLUGINS) GIT_((SEQUENCE_)?EDITOR|PAGER) KUBE_EDITOR PSQLRC CLOUDSDK_PYTHON",
  "CC CXX RUSTC RUSTDOC CARGO_(BUILD_RUST.+|ENCODED_RUSTFLAGS|TARGET_.+_(RUNNER|LINKER|RUSTFLAGS))",
  "RUBYGEMS_GEMDEPS ESBUILD_BINARY_PATH COR(ECLR)?_PROFILER_PATH(_.+)?",
];

/** These choose code too, but name folders that hold much else. */
const FOLDER_VARIABLES = ["CDPATH JAVA_HOME GOROOT GIT_(DIR|COMMON_DIR|WORK_TREE)"];

const anyOf = (lines: string[]): RegExp => new RegExp(`^(?:${lines.join(" ").replaceAll(" ", "|")})$`, "i");
const PATTERN = anyOf([...CODE_VARIABLES, ...FOLDER_VARIABLES]);
const UNOPENED = anyOf(FOLDER_VARIABLES);

export function loadsCode(name: string): boolean {
  return PATTERN.test(name);
}

/** A value, less what is new at each call and loads nothing. */
export function steadyValue(name: string, value: string): string {
  return name === "MAKEFLAGS" ? value.replace(/ ?--jobserver-\w+=\S+/g, "") : value;
}

/** The text that names the files which a variable brings in. */
export function loadedBy([name, value]: [string, string]): string {
  if (UNOPENED.test(name)) return "";
  return name === "ZDOTDIR" ? `${value}/.zshenv` : value;
}

/**
 * What well-known programs do with their arguments. Any other program may run the command that its arguments spell out,
 * so a wrapper that is missing here is still seen through.
 */
const names = (list: string): Set<string> => new Set(list.trim().split(/\s+/));

/** They run a script that is given with `-c`, in a file or on standard input. */
export const SHELLS = names("sh bash zsh dash ash ksh mksh fish csh tcsh source .");

/** After its options, each runs the rest of its arguments, whatever those turn out to be. */
export const WRAPPERS = names(`
  env sudo doas pkexec xargs parallel command builtin exec nohup nice ionice time timeout stdbuf unbuffer setsid caffeinate
  strace ltrace unshare nsenter busybox noglob nocorrect chroot taskset chrt flock -exec -execdir -ok -okdir
`);

/** They hand their arguments to a shell. */
export const EVALUATORS = names("eval trap alias watch ssh su runuser sg script flock parallel");

/** Their first operand, such as a time or a folder, is not yet the command. */
export const WITH_OPERAND = names("timeout chroot taskset chrt flock");

const FLAGS: Record<string, RegExp> = { xargs: /^-[0rtpx]+$/, sudo: /^-[EHnisk]+$/, env: /^-i?$/ };

/** Whether the word after this option of a wrapper may be the option's value, and not yet the program. */
export function takesValue(wrapper: string, option: string): boolean {
  return !/=|^--$|^-[a-zA-Z](\d+|\{\})$/.test(option) && !FLAGS[wrapper]?.test(option);
}

/** They add arguments that they read, or put them in the place of a mark such as `{}`. */
export const FILLERS = names("xargs parallel -exec -execdir -ok -okdir");

/** Their arguments are only data. */
export const INERT = names(`
  echo printf cat head tail wc ls stat file tree du grep egrep fgrep rg ag diff cmp jq cut tr uniq tee which whereis type
  man help cd pushd mkdir rmdir touch cp mv rm ln chmod chown basename dirname realpath readlink test [ true false gh
  apply_patch
`);

/** The arguments of these subcommands of git, such as a message, are only data. */
const INERT_IN_GIT = names(`
  add blame branch checkout commit diff grep log merge mv notes restore rm show stash status switch tag
`);

export function isInertGit(args: { text: string; many?: true }[]): boolean {
  let at = 0;
  while (/^(-C|-P|--no-pager)$/.test(args[at]?.text ?? "")) at += args[at]?.text === "-C" ? 2 : 1;
  const subcommand = args[at]?.text ?? "";
  if (subcommand === "grep" && args.some(({ text }) => /^(-\w*O|--op)/.test(text))) return false;
  return INERT_IN_GIT.has(subcommand) && !args.slice(0, at).some(({ many }) => many);
}

/** They print their arguments or their input, which a program further down the pipe may run. */
export const PRINTERS = names("echo printf cat");

/** Options, in lower case, whose value comes before the subcommand and is not one. */
export const BEFORE_SUBCOMMAND = new Map([
  ["git", names("-c --git-dir --work-tree")],
  ["kubectl", names("-n --namespace --context --kubeconfig")],
  ["helm", names("-n --namespace --kube-context --kubeconfig")],
]);

/** Their first operand alone says what they do: `git stash push` is no `git push`. */
export const ONE_SUBCOMMAND = names("git gh terraform tofu kubectl helm");

/** Options that most programs let a letter stand for. */
export const LETTERS = new Map([
  ["force", "f"],
  ["recursive", "r"],
  ["delete", "d"],
  ["yes", "y"],
]);

/** A program's name however it is spelled: with a folder, a version, an image's tag, `.exe` or capitals. */
export function programName(text: string): string {
  const name = text.slice(Math.max(text.lastIndexOf("/"), text.lastIndexOf("\\")) + 1).toLowerCase();
  return name.replace(/^=|(?<=.)[:@].*$|\.(exe|cmd|bat)$/gs, "");
}

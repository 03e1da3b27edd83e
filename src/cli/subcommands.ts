/**
 * What each subcommand takes and says in its help. Nothing heavy may be imported here or in `arguments.ts`: the code that
 * does the work is in `commands/`, and is loaded only when it is to run.
 */

import { Command, Option } from "commander";
import {
  addHead,
  MERGE_METHODS,
  parseCount,
  parseDigestPrefix,
  parseDuration,
  parseMergeMethods,
  parseNumber,
  parsePort,
  parsePrefix,
  parseReference,
  parseThread,
  parseUrl,
  REPORT_FORMATS,
  repeatableOption,
  timeoutOption,
} from "./arguments.ts";
import { DEFAULT_COUNT, NOT_RUN } from "./constants.ts";

const REPOSITORY_HELP = "the repository, by name or by id";
const SOLO_HELP = "for one maintainer: every pull request needs an approval, and theirs counts";
const EXPLAIN_HELP = `
--json prints policy, mode, agent, head, mergeMethods, digest, base, class,
outcome, reasons, capabilities, changes, needs, obligations, allow, wayOut and
notes. A note's code and message say what the clone cannot tell. For a call it
prints policy, mode, agent, class, matches, outcome, reasons, needs and allow.
Offline, a login in the policy matches only that login and an id only that id,
except for the built-in agents. In a shallow clone, run git fetch --unshallow.
Exit codes: 0 whatever the verdict, 1 error, or the changes cannot be judged
(digest and class are then null).`;
const INBOX_HELP = `Without an id, the App is the one that a ruleset pins.
EXPIRY is how long your yes would be enough. LOOK is first, changed since your
approval, or again if your approval of this digest has lapsed.
--json prints viewer, failures, unpinned and waiting, each with its repository,
number, kind, title, url, draft, agent, class, since, expires, commit, digest,
revision, look, reasons, and the digest that you last approved.
Exit codes: 0 listed, 1 error, also in one repository.`;
const APPROVE_HELP = `
A yes, or --digest, also posts the check's /allow line. To leave that out, give
--line '/approve DIGEST@REVISION'.
Exit codes: 0 done, 1 error, 2 posted, but the check does not pass.`;
const ISSUE_HELP =
  "where people answer (default: the branch's open pull request, or else this account's issue for calls)";
const SECRET_HELP = "bind this variable's value and hide it; {{secret:NAME}} in an argument stands for it";
const STATUS_HELP =
  "--json has pull, head, state (passed, waiting, blocked, pending or closed), verdict (the check's conclusion), reasons,\n" +
  "next (the step to take), lines (what a person would approve with), denials (each by and why), digest, revision and url.\n" +
  "Under mode: observe, neutral counts as passed. One that was merged without passing is closed.";
const secretOption = repeatableOption("--secret <NAME>", SECRET_HELP);
const showOption = repeatableOption(
  "--show <FILE>",
  "put this text before the approver, which PUBLISHES it in the thread",
);
const mergeMethodsOption = new Option(
  "--merge-methods <LIST>",
  "the methods that the repository and its merge queue allow",
)
  .default(MERGE_METHODS, MERGE_METHODS.join())
  .argParser(parseMergeMethods);

function lazily<K extends string>(load: () => Promise<Record<NoInfer<K>, (...args: never[]) => unknown>>, name: K) {
  return async (...args: unknown[]): Promise<void> => void (await (await load())[name](...(args as never[])));
}

/** A subcommand that talks to GitHub with the caller's token, through `connect`. */
function clientCommand(name: string): Command {
  return new Command(name)
    .option("--repo <OWNER/NAME>", "the repository (default: GH_REPO, GITHUB_REPOSITORY or the origin remote)")
    .option("--app-id <ID>", "trust only this App's checks (default: COUNTERSIGN_APP_ID or APP_ID)")
    .configureOutput({
      // An option that was meant for the program may carry a password.
      outputError: (text, write) => write(text.replace(/(unknown option '(?:--[\w-]*|-.)).*'/s, "$1'")),
    })
    .addHelpText(
      "after",
      "\nThe token comes from GH_TOKEN, GITHUB_TOKEN, GH_ENTERPRISE_TOKEN or gh, and goes only to GitHub.",
    );
}

const ledger = new Command("ledger").description("read the signed record of what was proposed, approved and done");
ledger
  .command("key")
  .description("print the public key that verifies exports and receipts")
  .action(lazily(() => import("./commands/keys.ts"), "showKey"));
ledger
  .command("export")
  .description("write a repository's ledger as JSON Lines, for `countersign verify`")
  .argument("<OWNER/REPO>", REPOSITORY_HELP)
  .option("-o, --output <FILE>", "write to this file (default: standard output)")
  .action(lazily(() => import("./commands/ledger.ts"), "writeExport"));
ledger
  .command("show")
  .description("tell the story of one pull request or issue in plain words")
  .argument("<OWNER/REPO>", REPOSITORY_HELP)
  .argument("<NUMBER>", "the pull request or issue", parseNumber)
  .action(lazily(() => import("./commands/ledger.ts"), "show"));
ledger
  .command("redact")
  .description("remove the stored arguments of a dispatch, command or tool call, for good; the server may be running")
  .argument("<DIGEST>", "its digest, or a start of it that no other has", parseDigestPrefix)
  .action(lazily(() => import("./commands/redact.ts"), "redactArguments"));
ledger
  .command("rotate")
  .description("replace the signing key, and print the new public key")
  .option("--lost", "the old key is gone, and cannot sign for the new one")
  .action(lazily(() => import("./commands/keys.ts"), "rotateKey"));

/** `hook.ts` reads these options itself, and `main.ts` starts it without commander. */
function withHookOptions(command: Command, timeout: string): Command {
  return command
    .argument("<AGENT>", "claude, codex, gemini, copilot or cursor")
    .option("--repo <OWNER/NAME>", "the repository whose policy holds (default: GH_REPO or GITHUB_REPOSITORY)")
    .option("--app-id <ID>", "trust only this App's answers (default: COUNTERSIGN_APP_ID or APP_ID)")
    .option("--api <URL>", "GitHub's API (default: by GHE_HOST or GITHUB_API_URL, or else github.com's)")
    .option("--issue <N>", "where people answer (default: the branch's pull request, or an issue for the session)")
    .option("--timeout <TIME>", `how long to wait for a person; 0 waits for none (default: ${timeout})`)
    .option("--publish", "post calls even if the repository is public")
    .option("--proxied <SERVER>", "leave this MCP server's calls to countersign mcp (repeatable)")
    .option("--unbound <PATH>", "leave this file or folder out of each command's digest (repeatable)")
    .option("--settings <FILE>", "the agent's file that holds the hook (default: the user's own)")
    .option("--state <DIR>", "where the copy of the policy is kept (default: ~/.local/state/countersign/policies)");
}

const hook = withHookOptions(new Command("hook"), "10s")
  .description("gate an agent's call, from its event on standard input; `hook install` sets that up")
  .addHelpText("after", "\nExit codes: 0 left to the agent's own permissions, 2 blocked.")
  .enablePositionalOptions();
withHookOptions(hook.command("install"), "5m")
  .description("add the hook to an agent's settings, beside any others")
  .action(lazily(() => import("./commands/hook-install.ts"), "installHook"));

const SUBCOMMANDS = [
  new Command("init")
    .description(`write a short .github/countersign.yml, and its schema for editors`)
    .addOption(new Option("--solo", SOLO_HELP).conflicts("team"))
    .option("--team", "for a team: the author and those who pushed cannot approve (default)")
    .addOption(
      new Option("--key <FILE>", "with --solo: only approvals signed with this SSH key count").conflicts("team"),
    )
    .option("--user <LOGIN>", "whose key it is (default: the owner of your token, or of gh's)")
    .option("--force", "replace files that exist")
    .action(lazily(() => import("./commands/policy.ts"), "init")),
  new Command("validate")
    .description("check a policy file offline, and exit 1 if it has a mistake")
    .argument("[FILE]", `the policy (default: this repository's .github/countersign.yml)`)
    .option("--organization <FILE>", "the organization's policy, for a file that says extends")
    .action(lazily(() => import("./commands/policy.ts"), "validate")),
  new Command("explain")
    .description("show the class of each change from HEAD into BASE, and what it or a call would need, offline")
    .argument("[BASE]", "the branch to merge into, such as origin/main")
    .argument("[HEAD]", "the branch or commit to merge")
    .option("--command <LINE>", "explain this line of shell instead; without BASE, by the work tree's policy")
    .addOption(new Option("--tool <NAME>", "the same for a call of this tool, such as db.select").conflicts("command"))
    .option("--agent <LOGIN>", "who proposes it: a login, an account id, or an agent's name")
    .option("--policy <FILE>", `the policy to judge by (default: BASE's .github/countersign.yml)`)
    .option("--organization <FILE>", "the organization's policy, for extends and for a required floor")
    .option("--target <BRANCH>", "the target branch's name on GitHub (default: BASE's, less any remote)")
    .addOption(mergeMethodsOption)
    .option("--json", "print one JSON object")
    .addHelpText("after", EXPLAIN_HELP)
    .action(lazily(() => import("./commands/explain.ts"), "explain")),
  new Command("backtest")
    .description("show what each change in this clone's history would have needed, and what would spare work, offline")
    .argument("[BRANCH]", "the branch or commit on which the changes landed", "HEAD")
    .option("--policy <FILE>", "the policy to judge by (default: the work tree's, BRANCH's, or else the defaults)")
    .option("--organization <FILE>", "the organization's policy, for extends and for a required floor")
    .option("--count <N>", "how many of the latest changes to judge", parseCount, 200)
    .addOption(mergeMethodsOption)
    .option("--json", "print one JSON object")
    .action(lazily(() => import("./commands/backtest.ts"), "backtest")),
  new Command("digest")
    .description("print the digest of a pull request from HEAD into BASE, offline")
    .argument("<BASE>", "the branch to merge into, such as origin/main")
    .argument("<HEAD>", "the branch or commit to merge")
    .option("--target <BRANCH>", "the target branch's name on GitHub (default: BASE's, less any remote)")
    .option("--json", 'print {"digest", "action"}')
    .addHelpText(
      "after",
      "\nIt reads only commits and trees, and never fetches.\nExit codes: 0 printed, 1 no digest can be made.",
    )
    .action(lazily(() => import("./commands/digest.ts"), "printDigest")),
  clientCommand("status")
    .description("print a pull request's verdict, its reason codes and the next step")
    .argument("<PR>", "the pull request's number", parseThread)
    .option("--json", "print one line of JSON")
    .addHelpText("after", STATUS_HELP)
    .addHelpText("after", "Exit codes: 0 passed, 1 error, 2 waiting, 3 blocked, 4 no verdict yet, 5 closed.")
    .action(lazily(() => import("./commands/status.ts"), "showStatus")),
  clientCommand("wait")
    .description("wait until a pull request passes, is blocked or is closed, and print its status")
    .argument("<PR>", "the pull request's number", parseThread)
    .addOption(timeoutOption)
    .option("--until-approved", "also wait through a failure that a person can approve away, such as digest-mismatch")
    .option("--json", "print one line of JSON")
    .addHelpText("after", `${STATUS_HELP}\nIt waits through cannot-evaluate and outages, and never through a denial.`)
    .addHelpText("after", "Exit codes: 0 passed, 1 error, 3 blocked, 5 closed, 6 out of time.")
    .action(lazily(() => import("./commands/status.ts"), "wait")),
  clientCommand("inbox")
    .description("list the pull requests, dispatches, commands and tool calls that wait for you")
    .addOption(new Option("--org <ORG>", "look in every repository of this organization or user").conflicts("repo"))
    .option("--json", "print one line of JSON")
    .addHelpText("after", INBOX_HELP)
    .action(lazily(() => import("./commands/inbox.ts"), "inbox")),
  new Command("approve")
    .description("read exactly what is proposed, and approve or deny it; with no number, walk your inbox")
    .argument("[NUMBER...]", "a pull request or an issue: 12, OWNER/REPO#12, or its address")
    .option("--repo <OWNER/NAME>", "the repository (default: GH_REPO, GITHUB_REPOSITORY or the origin remote)")
    .addOption(new Option("--org <ORG>", "walk the inbox of every repository of this account").conflicts("repo"))
    .option("--app-id <ID>", "trust only this App's checks (default: the one that a ruleset pins)")
    .option("--key <FILE>", "sign with this SSH key; a .pub file means the ssh-agent")
    .option(
      "--digest <PREFIX>",
      "ask nothing, and approve only this DIGEST or DIGEST@REVISION; needed without a terminal",
      parseReference,
    )
    .addOption(repeatableOption("--line <LINE>", "post this /accept, /allow, /waive, /revoke or /approve instead"))
    .addHelpText("after", APPROVE_HELP)
    .action(lazily(() => import("./commands/approve.ts"), "approve")),
  clientCommand("exec")
    .description("propose a command, wait for its approval, and run it once")
    .usage("[options] -- <PROGRAM> [ARGS...]")
    .argument("<PROGRAM>", "run with no shell")
    .argument("[ARGS...]", "published in the thread; a file or folder that one names is hashed")
    .option("--issue <N>", ISSUE_HELP, parseThread)
    .addOption(repeatableOption("--env <NAME>", "bind this variable's value, which is PUBLISHED in the thread"))
    .addOption(secretOption)
    .addOption(showOption)
    .addOption(repeatableOption("--bind <PATH>", "bind this file or folder even if it is ignored and nothing names it"))
    .addOption(repeatableOption("--unbound <PATH>", "leave out this file or folder, and tell the approver so"))
    .addOption(timeoutOption)
    .addHelpText(
      "after",
      `The exit code is the program's, or ${NOT_RUN} if it was not run. With 126 it could not be started, and with 127 it was\n` +
        "not found: the approval is then spent. SIGINT, SIGTERM, SIGHUP and SIGQUIT reach the program, and end exec if they\n" +
        "end it. Any other signal that ends it gives 128 plus its number.",
    )
    .exitOverride(({ exitCode }) => process.exit(exitCode && NOT_RUN))
    .action(lazily(() => import("./commands/propose.ts"), "exec")),
  clientCommand("request")
    .description("propose a tool call, wait for its approval, and exit 0 once this caller may make it")
    .option("--issue <N>", ISSUE_HELP, parseThread)
    .requiredOption("--tool <NAME>", "the tool's name")
    .requiredOption("--arguments <JSON>", "the call's arguments, which are published in the thread")
    .addOption(secretOption)
    .addOption(showOption)
    .addOption(timeoutOption)
    .addHelpText(
      "after",
      "It prints the digest once it holds the claim.\nExit codes: 0 claimed, 1 error, 3 refused, 6 out of time.",
    )
    .action(lazily(() => import("./commands/propose.ts"), "request")),
  clientCommand("mcp")
    .description("stand in front of an MCP server, and make its tool calls wait for approval")
    .usage("--name <NAME> [options] -- <SERVER> [ARGS...]")
    .argument("<SERVER>", "a program that speaks MCP on its standard input and output")
    .argument("[ARGS...]")
    .requiredOption("--name <NAME>", "the server's name in the policy: its tools are NAME.TOOL")
    .option(
      "--issue <N>",
      "where people answer (default: the branch's pull request, or one issue for this run)",
      parseThread,
    )
    .option("--publish", "propose calls in a public repository too, where anyone can read their arguments")
    .addOption(secretOption)
    .addOption(repeatableOption("--pass-env <NAME>", "give the server GH_TOKEN, GITHUB_TOKEN or COUNTERSIGN_KEY"))
    .addOption(timeoutOption)
    .action(lazily(() => import("./commands/mcp.ts"), "mcp")),
  hook,
  ledger,
  new Command("verify")
    .description("check an exported ledger or a receipt offline: its signatures, its decisions, and what landed")
    .argument("<FILE>", "from `countersign ledger export` or `countersign receipt`, or - for standard input")
    .requiredOption("--key <PUBLIC_KEY_FILE>", "from `countersign ledger key`")
    .option("--git <DIR>", "a clone, in which to check each landed commit against the approved changes")
    .option("--signers <FILE>", "your own list of approvers' keys, in OpenSSH's allowed_signers format")
    .option("--head <HASH>", "a ledger head from a check run, which the export has to hold; can be repeated", addHead)
    .action(lazily(() => import("./commands/verify.ts"), "verify")),
  new Command("receipt")
    .description("print a signed in-toto statement, in a DSSE envelope, that a merge or a run had authority")
    .argument("<OWNER/REPO>", REPOSITORY_HELP)
    .argument("<NUMBER>", "the pull request or issue; its merge is meant, or else its latest run", parseNumber)
    .option("--run <ID>", "this workflow run instead", parseNumber)
    .option("--digest <PREFIX>", "the latest use of this digest instead", parsePrefix)
    .addHelpText(
      "after",
      "\nThe subject is OWNER/REPO@refs/heads/BASE with the landed gitCommit, or a run's name with its digest as sha256." +
        "\nThe predicate has:" +
        "\n  repository, thread, agents, at   where, whose and when" +
        "\n  action, binding, contract        what was approved, and the contract's digest" +
        "\n  withheld                         {kind, name} in place of an action that was redacted" +
        "\n  authority                        {basis, by, selfApproved, waived}" +
        "\n  signatures                       {by, key, namespace, text, signature} for each signed grant" +
        "\n  merge, or run                    {by, method, head, onto, commit}, or the workflow run's id" +
        "\n  repeat                           which use of a repeating call it is, from 1" +
        "\n  ledger                           {seq, hash} of the entry behind it" +
        "\nThe signature is Ed25519 over DSSE's pre-authentication encoding, and keyid is the public key in hex.",
    )
    .action(lazily(() => import("./commands/ledger.ts"), "receipt")),
  new Command("report")
    .description("write one page on what agents proposed and what the gate did, for a lead or an auditor")
    .argument("<OWNER/REPO|ORG>", `${REPOSITORY_HELP}; or an organization or a user, for all of theirs`)
    .option("--since <WHEN>", "count from the start of this day, from this time, or from 12h, 7d or 4w ago")
    .option("--until <WHEN>", "count through the end of this day, or up to this time or so long ago")
    .addOption(new Option("--format <FORMAT>", "json and csv have every row").choices(REPORT_FORMATS).default("html"))
    .option("-o, --output <FILE>", "write to this file (default: standard output)")
    .addHelpText(
      "after",
      "\nA day is 2027-01-31 and a time 2027-01-31T09:00, in UTC unless it gives an offset." +
        "\nExit codes: 0 written, 1 error, 2 written without a repository that could not be read.",
    )
    .action(lazily(() => import("./commands/report.ts"), "report")),
  new Command("serve")
    .description("run the GitHub App, as set by the environment and .env; with no credentials, create one first")
    .action(lazily(() => import("./commands/serve.ts"), "serve")),
  new Command("doctor")
    .description("check the App's setup for a repository or for all of an account's, and say how to fix what is wrong")
    .argument("<OWNER/REPO|ORG>", "the repository, or an organization or a user")
    .option("--json", "print one line of JSON")
    .addHelpText(
      "after",
      "\nThe App's credentials are read as for serve. With an admin's token in GH_TOKEN, bypass lists and classic protection are read too." +
        '\n--json prints {"repository", "ok", "findings"}, or for ORG {"organization", "ok", "findings", "repositories"}.' +
        "\nA finding has a topic, a status (ok, warning, problem or unchecked), a message and, unless it is ok, a fix." +
        "\nExit codes: 0 no problem found, 1 could not start, 2 problems found, or a repository could not be read.",
    )
    .action(lazily(() => import("./commands/install.ts"), "doctor")),
  new Command("protect")
    .description("require the App's check and an up-to-date branch on the policy's branches, by adding a ruleset")
    .argument("<OWNER/REPO|ORG>", "the repository, or an organization or a user")
    .option("--app-id <ID>", "the App that the check must come from (default: COUNTERSIGN_APP_ID or APP_ID)")
    .option("-y, --yes", "create the ruleset without asking")
    .addHelpText(
      "after",
      "\nAn admin's token comes from GH_TOKEN or GITHUB_TOKEN. No existing ruleset is changed." +
        "\nFor ORG, the App's credentials are read as for serve, and only repositories that have the App are changed." +
        "\nExit codes: 0 done, 1 could not start or not confirmed, 2 an agent can still bypass the check, or some repositories of ORG failed.",
    )
    .action(lazily(() => import("./commands/install.ts"), "protect")),
  new Command("selftest")
    .description("prove the installed App on your GitHub, by playing a short story in an empty scratch repository")
    .argument("<OWNER/REPO>", "a repository that has the App installed, and holds no other work")
    .option("--app-id <ID>", "the App to test (default: COUNTERSIGN_APP_ID or APP_ID)")
    .addOption(
      new Option("--timeout <TIME>", "how long to wait for each answer, such as 30s")
        .default(90_000, "90s")
        .argParser(parseDuration),
    )
    .option("-y, --yes", "go ahead without asking")
    .addHelpText(
      "after",
      "\nAn admin's token comes from GH_TOKEN or GITHUB_TOKEN. With the App's credentials, read as for serve, it settles more unknowns." +
        "\nLike the App, it has not met github.com, so a failure may be its own." +
        "\nExit codes: 0 passed, 1 refused or could not finish, 2 a step failed or a finding is unsafe.",
    )
    .action(lazily(() => import("./commands/selftest.ts"), "selftest")),
  new Command("sandbox")
    .description("run the App against a local stand-in for GitHub")
    .option("--port <N>", "the port to listen on; 0 picks one", parsePort, 0)
    .option("--data <DIR>", "keep the repository and the App's data here (default: a folder removed on exit)")
    .option("--from <GIT_DIR>", "start from a clone of this repository")
    .option("--json", 'print {"api", "web", "repo", "remote", "env"} on one line when ready')
    .option("--app-url <URL>", "start no App, and deliver webhooks to URL/api/github/webhooks", parseUrl)
    .addHelpText("after", "\nTo point countersign and gh at it, source env.sh or agent-env.sh from its data folder.")
    .action(lazily(() => import("./commands/sandbox.ts"), "runSandbox")),
  new Command("jobs")
    .description("show the queue at DATABASE_URL, and the jobs in it that have failed")
    .option("--json", 'print every job, as {"jobs", "backlog", "parked"}')
    .option("--retry", "make every job that has failed due now, also one that is set aside")
    .action(lazily(() => import("./commands/jobs.ts"), "showJobs")),
  new Command("backup")
    .description("write the database at DATABASE_URL, as it is at one moment, to a new file; the server may be running")
    .argument("<FILE>")
    .action(lazily(() => import("./commands/copies.ts"), "backup")),
  new Command("restore")
    .description("fill the empty database at DATABASE_URL from a backup")
    .argument("<FILE>", "a file that `countersign backup` wrote, from either kind of database")
    .action(lazily(() => import("./commands/copies.ts"), "restore")),
  new Command("migrate")
    .description("copy the database at DATABASE_URL, with its ledger, into an empty one; stop the server first")
    .requiredOption("--to <URL>", "such as postgres://USER@HOST/NAME; PGPASSWORD keeps a password off the command line")
    .action(lazily(() => import("./commands/copies.ts"), "migrate")),
  new Command("repair")
    .description(
      "find the damaged rows at DATABASE_URL, and mend those that GitHub can replace; the server may be running",
    )
    .option("--dry-run", "only list them")
    .action(lazily(() => import("./commands/repair.ts"), "repairDatabase")),
  new Command("demo")
    .description("watch the gate at work on a local stand-in for GitHub")
    .option("--from <GIT_DIR>", "replay this repository's recent merged branches as an agent's pull requests")
    .option("--count <N>", `how many branches to replay (default: ${DEFAULT_COUNT})`, parseCount)
    .action(lazily(() => import("./commands/demo.ts"), "demo")),
];

export function program(version: string, description: string): Command {
  const all = new Command("countersign").description(description).version(version).showHelpAfterError();
  for (const command of SUBCOMMANDS) all.addCommand(command.showHelpAfterError());
  return all;
}

import { Command, InvalidArgumentError, Option } from "commander";

const UNITS: Record<string, number> = { "": 1000, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** A subcommand that talks to GitHub with the caller's token, through `connect`. */
export function clientCommand(name: string): Command {
  return new Command(name)
    .option("--repo <OWNER/NAME>", "the repository (default: GH_REPO, GITHUB_REPOSITORY or the origin remote)")
    .option("--app-id <ID>", "trust only this App's checks (default: COUNTERSIGN_APP_ID or APP_ID)")
    .configureOutput({
      // An option that was meant for the program may carry a password.
      outputError: (text, write) => write(text.replace(/(unknown option '(?:--[\w-]*|-.)).*'/s, "$1'")),
    })
    .addHelpText("after", "\nThe token comes from GH_TOKEN or GITHUB_TOKEN, and goes only to GitHub.");
}

/** Its value is in milliseconds. */
export const timeoutOption = new Option(
  "--timeout <TIME>",
  "how long to wait, such as 90s, 10m or 2h; 0 waits for no person",
)
  .default(3_600_000, "1h")
  .argParser((text) => {
    const [, amount, unit = ""] = /^(\d{1,6}(?:\.\d+)?)([smhd]?)$/.exec(text) ?? [];
    if (!amount) throw new InvalidArgumentError("Give seconds, or a time such as 90s, 10m or 2h.");
    return Number(amount) * (UNITS[unit] as number);
  });

export function parseThread(text: string): number {
  if (!/^#?[1-9]\d{0,9}$/.test(text)) throw new InvalidArgumentError("Give its number, such as 12.");
  return Number(text.replace("#", ""));
}

/** Goes to standard error, so that standard output holds only the result. */
export function progress(text: string): void {
  console.error(`countersign: ${text}`);
}

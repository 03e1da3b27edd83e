/** One thing that `doctor` looked at. Only a `problem` fails the run. */
export type Finding =
  { status: "ok"; message: string } | { status: "warning" | "problem" | "unchecked"; message: string; fix: string };

export type Flaw = Exclude<Finding, { status: "ok" }>;

export type Topic =
  | "app"
  | "installation"
  | "webhook"
  | "deliveries"
  | "policy"
  | "keys"
  | "owners"
  | "bots"
  | "required"
  | "up-to-date"
  | "bypass";

export type TopicFinding = { topic: Topic } & Finding;

export const ok = (message: string): Finding => ({ status: "ok", message });
export const warning = (message: string, fix: string): Finding => ({ status: "warning", message, fix });
export const problem = (message: string, fix: string): Finding => ({ status: "problem", message, fix });
export const unchecked = (message: string, fix: string): Finding => ({ status: "unchecked", message, fix });

import { createPrivateKey } from "node:crypto";
import { appendFileSync, chmodSync, existsSync, readFileSync } from "node:fs";
import { getPrivateKey } from "@probot/get-private-key";
import { parse } from "dotenv";
import { z } from "zod";
import { UserError } from "../core/errors.ts";
import { githubSite } from "../core/github-site.ts";
import { withPgVariables } from "../store/database/database-url.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "fatal", "silent"] as const;

export interface LogSettings {
  level: (typeof LOG_LEVELS)[number];
  format: "pretty" | "json";
  levelInString: boolean;
  messageKey: string;
  sentryDsn?: string;
}

/** The settings that exist before the App does. */
export interface SiteSettings {
  webhookPath: string;
  webhookProxyUrl?: string;
  host: string;
  port: number;
  baseUrl: string;
  databaseUrl: string;
  ledgerKeyPath?: string;
  log: LogSettings;
}

export interface Settings extends SiteSettings {
  appId: number;
  privateKey: string;
  webhookSecret: string;
  /** In milliseconds. 0 turns recovery off. */
  sweepInterval: number;
  lease: number;
  /** Null where GitHub has no secondary rate limits. */
  pacing: boolean;
}

const PORT_RULE = "must be a number from 0 to 65535 (0 picks a free port).";
const SECRET_FIX = "Make one with `openssl rand -hex 32`, and set it both here and in the App's settings on GitHub.";
const KEY_FIX = "Generate a private key on the App's settings page, and set PRIVATE_KEY_PATH to the downloaded file.";

const SiteVariables = z.object({
  WEBHOOK_PATH: z
    .string()
    .regex(/^\/[^\s?#]*$/, "must be a path that starts with a slash, such as /api/github/webhooks.")
    .default("/api/github/webhooks"),
  WEBHOOK_PROXY_URL: z
    .url({ protocol: /^https?$/, error: "must be the URL of a smee channel, such as https://smee.io/abc123." })
    .optional(),
  HOST: z.string().default("localhost"),
  PORT: z.string().regex(/^\d+$/, PORT_RULE).transform(Number).pipe(z.number().max(65535, PORT_RULE)).default(3000),
  GHE_HOST: z
    .string()
    .refine(
      (host) => !/[\s/@?#]/.test(host) && URL.canParse(`https://${host}`),
      "must be a host name with no scheme or path, such as github.example.com or example.ghe.com.",
    )
    .optional(),
  GHE_PROTOCOL: z.enum(["https", "http"], "must be https or http.").default("https"),
  DATABASE_URL: z.string().default("sqlite:data/countersign.db"),
  LEDGER_KEY_PATH: z.string().optional(),
  NODE_ENV: z.string().optional(),
  LOG_LEVEL: z.enum(LOG_LEVELS, "must be trace, debug, info, warn, error, fatal or silent.").default("info"),
  LOG_FORMAT: z.enum(["pretty", "json"], "must be pretty or json.").optional(),
  LOG_LEVEL_IN_STRING: z.enum(["true", "false"], "must be true or false.").default("false"),
  LOG_MESSAGE_KEY: z.string().default("msg"),
  SENTRY_DSN: z.string().optional(),
});

const wholeNumber = (least: number, most: number, unit: string): z.ZodType<number, string> => {
  const rule = `must be a whole number of ${unit} from ${least} to ${most}.`;
  return z.string().regex(/^\d+$/, rule).transform(Number).pipe(z.number().min(least, rule).max(most, rule));
};

const AppVariables = SiteVariables.extend({
  SWEEP_MINUTES: wholeNumber(0, 1440, "minutes").default(15),
  LEASE_SECONDS: wholeNumber(2, 600, "seconds").default(30),
  PACING: z.enum(["on", "off"], "must be on or off.").default("on"),
  APP_ID: z
    .string(
      "is not set. Copy the App ID from the App's settings page on GitHub. " +
        "To create a new App, unset WEBHOOK_SECRET, PRIVATE_KEY and PRIVATE_KEY_PATH too.",
    )
    .regex(/^[1-9]\d{0,14}$/, "must be the numeric App ID from the App's settings page, not its name or client ID.")
    .transform(Number),
  WEBHOOK_SECRET: z
    .string(`is missing or blank, so anyone could forge a delivery. ${SECRET_FIX}`)
    .refine(
      (secret) => secret.trim() !== "development",
      `is Probot's default, "development", which everyone knows. ${SECRET_FIX}`,
    ),
});

export function readSettings(env: Environment): Settings {
  const variables = parseVariables(AppVariables, env);
  return {
    ...siteSettings(variables, env),
    appId: variables.APP_ID,
    privateKey: readPrivateKey(env),
    webhookSecret: variables.WEBHOOK_SECRET,
    sweepInterval: variables.SWEEP_MINUTES * 60_000,
    lease: variables.LEASE_SECONDS * 1000,
    pacing: variables.PACING === "on",
  };
}

export function readSiteSettings(env: Environment): SiteSettings {
  return siteSettings(parseVariables(SiteVariables, env), env);
}

/** Whether the user has begun to name an App. If so, what is missing is an error and no reason to create another. */
export function hasCredentials(env: Environment): boolean {
  const given = withoutBlanks(env);
  return ["APP_ID", "PRIVATE_KEY", "PRIVATE_KEY_PATH", "WEBHOOK_SECRET"].some((name) => name in given);
}

function parseVariables<Variables>(schema: z.ZodType<Variables>, env: Environment): Variables {
  const result = schema.safeParse(withoutBlanks(env));
  if (result.success) return result.data;
  throw new UserError(result.error.issues.map(({ path, message }) => `${path.join(".")} ${message}`).join("\n"));
}

function withoutBlanks(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([, value]) => value?.trim()));
}

function siteSettings(variables: z.infer<typeof SiteVariables>, env: Environment): SiteSettings {
  return {
    webhookPath: variables.WEBHOOK_PATH,
    webhookProxyUrl: variables.WEBHOOK_PROXY_URL,
    host: variables.HOST,
    port: variables.PORT,
    baseUrl: githubSite(variables.GHE_HOST, variables.GHE_PROTOCOL).api,
    databaseUrl: withPgVariables(variables.DATABASE_URL, env),
    ledgerKeyPath: variables.LEDGER_KEY_PATH,
    log: {
      level: variables.LOG_LEVEL,
      format: variables.LOG_FORMAT ?? (variables.NODE_ENV === "production" ? "json" : "pretty"),
      levelInString: variables.LOG_LEVEL_IN_STRING === "true",
      messageKey: variables.LOG_MESSAGE_KEY,
      sentryDsn: variables.SENTRY_DSN,
    },
  };
}

function readPrivateKey(env: Environment): string {
  const given = withoutBlanks(env);
  const source = ["PRIVATE_KEY", "PRIVATE_KEY_PATH"].find((name) => name in given) ?? "The .pem file in this folder";
  let pem: string | null;
  let type: string | undefined;
  try {
    pem = getPrivateKey({ env: given });
    if (pem !== null) type = createPrivateKey(pem).asymmetricKeyType;
  } catch (cause) {
    const detail = (cause as Error).message.replace("[@probot/get-private-key] ", "");
    throw new UserError(`${source} gives no usable private key: ${detail}\n${KEY_FIX}`, { cause });
  }
  if (pem === null) throw new UserError(`APP_ID is set, but neither PRIVATE_KEY nor PRIVATE_KEY_PATH is. ${KEY_FIX}`);
  if (type !== "rsa") throw new UserError(`${source} holds a key of type ${type}, and GitHub needs RSA. ${KEY_FIX}`);
  return pem;
}

/** `env` over the file's variables, so that one run can be pointed at a sandbox without an edit to the file. */
export function withEnvFile(path: string, env: Environment): Environment {
  if (!existsSync(path)) return env;
  const given = Object.entries(env).filter(([, value]) => value !== "");
  try {
    // Node's own `parseEnv` loses the variable that follows a line of spaces or an indented comment.
    const saved = parse(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)));
    return { ...saved, ...Object.fromEntries(given) };
  } catch (cause) {
    const problem = `Cannot read ${path}: ${(cause as Error).message}. Make it readable UTF-8, or remove it.`;
    throw new UserError(problem, { cause });
  }
}

/** Appends, so comments and other variables stay. Values go unquoted, which `docker run --env-file` needs. */
export function addToEnvFile(path: string, variables: Record<string, string>): void {
  const exists = existsSync(path);
  if (exists) chmodSync(path, 0o600);
  const lines = Object.entries(variables).map(([name, value]) => `${name}=${value}\n`);
  appendFileSync(path, (exists ? "\n" : "") + lines.join(""), { mode: 0o600 });
}

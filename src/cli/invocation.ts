import type { SessionOptions } from "../chat/options.js";
import { parseApprovalMode, secretOf } from "../chat/settings.js";
import { parseLanguage } from "../messages/languages.js";
import { packageVersion } from "../package-files.js";
import { usageError } from "../system/failure.js";
import type { Env } from "../system/folders.js";
import { isObject, type Json, parseJson } from "../system/json.js";
import { Secrets } from "../system/text/secret.js";
import { parseDuration } from "../system/time/duration.js";
import type { Flag, Given } from "./flags.js";

export interface Invocation {
  options: SessionOptions;
  /** The words of LINE. */
  words: string[];
  record?: string;
  resume?: string;
  continues?: boolean;
  keepsChat: boolean;
  notifyCommand?: string;
  plugins: string[];
  json: boolean;
  web?: boolean;
  /** The text to print for --help or --version. */
  printOnly?: string;
}

/** Parses the command line. With no arguments yargs is not loaded, which makes the start faster. */
export async function readInvocation(argv: string[], env: Env): Promise<Invocation> {
  if (argv.length === 0) return invocationOf({}, [], env);
  const { parseArguments, helpText } = await import("./flags.js");
  const { given, words } = parseArguments(argv);
  const asksFor = (name: "help" | "version") => parseSwitch([given[name]].flat().at(-1), `--${name}`);
  const nothingToRun = { options: {}, words, plugins: [], json: false, keepsChat: false };
  if (asksFor("help")) return { ...nothingToRun, printOnly: await helpText() };
  if (asksFor("version")) return { ...nothingToRun, printOnly: packageVersion() };
  return invocationOf(given, words, env);
}

/** Flags win over LOOPCHAT_* variables. */
function invocationOf(given: Given, words: string[], env: Env): Invocation {
  const variable = (flag: Flag) => `LOOPCHAT_${flag.toUpperCase().replaceAll("-", "_")}`;
  const isGiven = (flag: Flag) => given[flag] !== undefined;
  const list = (flag: Flag) => [given[flag] ?? env[variable(flag)]?.split("\n").filter(Boolean) ?? []].flat();
  const text = (flag: Flag) => (isGiven(flag) ? list(flag).at(-1) : env[variable(flag)] || undefined);
  const parsed = <T>(flag: Flag, parse: (value: string, name: string) => T) => {
    const value = text(flag);
    const name = isGiven(flag) ? `--${flag}` : variable(flag);
    return value === undefined ? undefined : parse(value, name);
  };
  const isOn = (flag: Flag) => parsed(flag, parseSwitch) ?? false;
  const readApproval = () => {
    if (!isGiven("yolo") || !isOn("yolo")) {
      return parsed("approval", parseApprovalMode) ?? (isOn("yolo") ? "auto" : undefined);
    }
    if (isGiven("approval") && text("approval") !== "auto") throw usageError("give --yolo or --approval, not both");
    return "auto";
  };

  if (isOn("continue") && text("resume")) throw usageError("give --continue or --resume, not both");

  const options: SessionOptions = {
    env,
    baseUrl: text("base-url"),
    model: text("model"),
    system: text("system"),
    api: text("api") as SessionOptions["api"],
    reasoningEffort: text("reasoning-effort"),
    extraBody: parsed("extra-body", parseObject),
    approval: readApproval(),
    lang: parsed("lang", parseLanguage),
    allow: list("allow"),
    tools: !isOn("no-tools"),
    minIntervalMs: parsed("min-interval", (value, name) => parseDuration(value, name, { allowZero: true })),
    idleTimeoutMs: parsed("idle-timeout", parseDuration),
    contextWindow: parsed("context-window", parseTokens),
    stateDir: parsed("state", notBlank),
    webPort: parsed("web-port", parsePort),
  };
  return {
    options,
    words,
    record: text("record"),
    resume: text("resume"),
    continues: isOn("continue"),
    keepsChat: !isOn("no-record"),
    notifyCommand: parsed("notify-command", notBlank),
    plugins: list("plugin"),
    json: isOn("json"),
    web: isOn("web"),
  };
}

/** Collects what an error about a bad argument must not print: the API key, and any argument that looks like a key. */
export function keysAmong(argv: string[], env: Env): Secrets {
  const secrets = new Secrets();
  secrets.add(secretOf({ apiKey: env.OPENAI_API_KEY?.trim() }));
  const isRandom = (run: string) => run.length >= 16 && /\d/.test(run) && /[a-z]/i.test(run);
  for (const word of argv) {
    const value = word.replace(/^-[^=]*=?/, "");
    const isPathOrText = /[\s/]/.test(value);
    if (!isPathOrText && value.split(/[\W_]/).some(isRandom)) secrets.add(value);
  }
  return secrets;
}

function parseSwitch(value = "", name: string): boolean {
  if (/^(1|true|yes|on)$/i.test(value)) return true;
  if (/^(0|false|no|off|)$/i.test(value)) return false;
  throw usageError(`${name} must be 1 or 0, got "${value}"`);
}

function notBlank(value: string, name: string): string {
  if (value.trim()) return value;
  throw usageError(`${name} needs a value`);
}

function parseObject(value: string, name: string): Json {
  const parsed = parseJson(value);
  if (!isObject(parsed)) throw usageError(`${name} must be a JSON object, like '{"temperature": 0.2}'`);
  return parsed;
}

function parsePort(value: string, name: string): number {
  if (/^\d{1,5}$/.test(value) && Number(value) < 65_536) return Number(value);
  throw usageError(`${name} must be a port number, got "${value}"`);
}

function parseTokens(value: string, name: string): number {
  const [, digits, thousands] = /^(\d+)(k?)$/i.exec(value) ?? [];
  if (!Number(digits)) throw usageError(`${name} must be a number of tokens, like 8192 or 128k, got "${value}"`);
  return Number(digits) * (thousands ? 1000 : 1);
}

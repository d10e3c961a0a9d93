import type { SessionOptions } from "../chat/options.js";
import { parseApprovalMode } from "../chat/settings.js";
import { parseLanguage } from "../messages/languages.js";
import { parseDuration } from "../system/duration.js";
import { usageError } from "../system/failure.js";
import type { Env } from "../system/folders.js";
import { isObject, type Json, parseJson } from "../system/json.js";
import type { Flag, Given } from "./flags.js";

export interface Invocation {
  options: SessionOptions;
  /** The words of LINE. */
  words: string[];
  record?: string;
  resume?: string;
  plugins: string[];
  json: boolean;
  web?: boolean;
  /** The answer to --help or --version. */
  printOnly?: string;
}

/** Flags win over LOOPCHAT_* variables. With no arguments, yargs is not loaded. */
export async function readInvocation(argv: string[], env: Env): Promise<Invocation> {
  const { given, words, printOnly } =
    argv.length > 0 ? await (await import("./flags.js")).parseArguments(argv) : { given: {} as Given, words: [] };
  if (printOnly) return { options: {}, words, plugins: [], json: false, printOnly };

  const variable = (flag: Flag) => `LOOPCHAT_${flag.toUpperCase().replaceAll("-", "_")}`;
  const list = (flag: Flag) =>
    [given[flag] ?? env[variable(flag)]?.split("\n").filter(Boolean) ?? []].flat() as string[];
  const text = (flag: Flag) => (given[flag] === undefined ? env[variable(flag)] || undefined : list(flag).at(-1));
  const isOn = (flag: Flag) => (given[flag] as boolean | undefined) ?? parseSwitch(env[variable(flag)], variable(flag));
  const parsed = <T>(flag: Flag, parse: (value: string, name: string) => T) => {
    const value = text(flag);
    return value === undefined ? undefined : parse(value, given[flag] === undefined ? variable(flag) : `--${flag}`);
  };

  if (given.yolo && given.approval && text("approval") !== "auto")
    throw usageError("give --yolo or --approval, not both");
  const approval = given.yolo ? "auto" : (parsed("approval", parseApprovalMode) ?? (isOn("yolo") ? "auto" : undefined));
  const options: SessionOptions = {
    env,
    baseUrl: text("base-url"),
    model: text("model"),
    system: text("system"),
    api: text("api") as SessionOptions["api"],
    reasoningEffort: text("reasoning-effort"),
    extraBody: parsed("extra-body", parseObject),
    approval,
    lang: parsed("lang", parseLanguage),
    allow: list("allow"),
    tools: !isOn("no-tools"),
    minIntervalMs: parsed("min-interval", (value, name) => parseDuration(value, name, { allowZero: true })),
    idleTimeoutMs: parsed("idle-timeout", parseDuration),
    contextWindow: parsed("context-window", parseTokens),
    webPort: parsed("web-port", parsePort),
  };
  return {
    options,
    words,
    record: text("record"),
    resume: text("resume"),
    plugins: list("plugin"),
    json: isOn("json"),
    web: isOn("web"),
  };
}

function parseSwitch(value = "", name: string): boolean {
  if (/^(1|true|yes|on)$/i.test(value)) return true;
  if (/^(0|false|no|off|)$/i.test(value)) return false;
  throw usageError(`${name} must be 1 or 0, got "${value}"`);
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

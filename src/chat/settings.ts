import { usageError } from "../system/failure.js";
import { type Env, resolvePath, workingDirectory } from "../system/folders.js";
import { asText, isObject } from "../system/json.js";
import { MINUTE } from "../system/time/duration.js";
import type { SessionOptions } from "./options.js";

export const APPROVAL_MODES = ["ask", "auto", "deny"] as const;
export type ApprovalMode = (typeof APPROVAL_MODES)[number];

const RESERVED_FIELDS = [
  "model",
  "messages",
  "input",
  "tools",
  "stream",
  "stream_options",
  "store",
  "previous_response_id",
  "conversation",
  "background",
];

export type Settings = SessionOptions &
  Required<Pick<SessionOptions, "cwd" | "env" | "approval" | "allow" | "tools" | "idleTimeoutMs">>;

export function resolveSettings(options: SessionOptions): Settings {
  const env = options.env ?? process.env;
  const baseUrl = options.baseUrl?.trim() || env.OPENAI_BASE_URL?.trim();
  const { extraBody = {} } = options;
  const cwd = options.cwd ?? workingDirectory();
  checkAmounts(options);
  checkApi(options.api);
  checkExtraBody(extraBody);
  return {
    ...options,
    env,
    cwd,
    stateDir: options.stateDir ? resolvePath(options.stateDir, { cwd, env }) : undefined,
    baseUrl: baseUrl ? parseBaseUrl(baseUrl) : undefined,
    apiKey: (options.apiKey ?? env.OPENAI_API_KEY)?.trim() || undefined,
    model: options.model?.trim() || env.OPENAI_MODEL?.trim() || undefined,
    reasoningEffort: options.reasoningEffort ?? (asText(extraBody.reasoning_effort) || undefined),
    approval: parseApprovalMode(options.approval ?? "ask"),
    allow: options.allow ?? [],
    tools: options.tools ?? true,
    idleTimeoutMs: options.idleTimeoutMs ?? 5 * MINUTE,
  };
}

function checkAmounts(options: SessionOptions): void {
  for (const name of ["minIntervalMs", "idleTimeoutMs", "contextWindow"] as const) {
    const value = options[name];
    const least = name === "minIntervalMs" ? 0 : 1;
    if (value !== undefined && !(value >= least)) throw usageError(`${name} must be ${least} or more, got ${value}`);
  }
}

function checkApi(api: string | undefined): void {
  if (api === undefined || api === "chat" || api === "responses") return;
  throw usageError(`the API must be chat or responses, got "${api}"`);
}

function checkExtraBody(extraBody: unknown): void {
  if (!isObject(extraBody)) throw usageError("the extra body must be a JSON object");
  const reserved = RESERVED_FIELDS.find((name) => name in extraBody);
  if (reserved) throw usageError(`the extra body cannot set "${reserved}", which loopchat sets itself`);
}

export function parseApprovalMode(text: string): ApprovalMode {
  const mode = APPROVAL_MODES.find((name) => name === text.toLowerCase());
  if (!mode) throw usageError(`invalid approval mode "${text}": use ask, auto or deny`);
  return mode;
}

function parseBaseUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.username || url?.password) {
    throw usageError("the base URL must not hold a user name or password; put the key in OPENAI_API_KEY");
  }
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw usageError(`invalid base URL "${text}": write it like http://localhost:8080/v1`);
  }
  return url.origin + url.pathname.replace(/(\/chat\/completions|\/responses)?\/*$/, "") + url.search;
}

/**
 * Returns the key if it needs redacting. Local servers often get a plain word such as "ollama", and redacting that
 * would garble text.
 */
export const secretOf = ({ apiKey = "" }: SessionOptions): string | undefined =>
  apiKey.length >= 12 || (apiKey.length >= 6 && /\d|^sk-/.test(apiKey)) ? apiKey : undefined;

export function childEnvironment(settings: Settings): Env {
  const secret = secretOf(settings);
  const holdsKey = ([name, value]: [string, string | undefined]) =>
    /^OPENAI_(API_KEY|ADMIN_KEY|CUSTOM_HEADERS)$/.test(name) || (secret && value?.includes(secret));
  return Object.fromEntries(Object.entries(settings.env).filter((entry) => !holdsKey(entry)));
}

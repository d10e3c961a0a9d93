import { asObject, asText, type Json, parseJson } from "../../../system/json.js";
import { DAY, unitMs } from "../../../system/time/duration.js";
import type { Refusal } from "./faults.js";
import { WAIT } from "./phrases.js";

const MAX_SEARCH_LENGTH = 4000;
const MAX_WAIT_MS = 30 * DAY;
/** These fields quote the prompt, the reply or an upstream error, so patterns must not be matched against them. */
const QUOTING_FIELDS = ["failed_generation", "flagged_input", "input", "prompt", "messages", "raw"];
const STATUS_OF_CODE: [RegExp, number][] = [
  [/authentication_error/, 401],
  [/permission_error/, 403],
  [/rate_limit|too_many_requests/, 429],
  [/server_error|overloaded|unavailable/, 500],
];

/** The content of a refusal, whichever way its provider wrapped it. */
export interface RefusalDetails {
  /** The HTTP status. For an error inside a 200 response, it is the status that the error's code stands for, if any. */
  status: number | undefined;
  /** The message to show to the user. */
  message: string;
  /** All of the server's own text, including error codes, for matching against patterns. */
  searchText: string;
  error: Json;
  retryAfterMs: number | undefined;
}

export function readRefusal({ status, body, headers }: Refusal): RefusalDetails {
  const error = errorIn(body);
  // OpenRouter says only "Provider returned error", and keeps the real reason in this field.
  const upstream = asObject(error.metadata).raw;
  const reason = parseJson(asText(upstream)) ?? upstream;
  const searchText = searchTextOf(reason ? [reason, body] : body).slice(0, MAX_SEARCH_LENGTH);
  const waitMs = waitInHeaders(headers) || waitInText(searchText);
  return {
    status: status === 200 ? statusOf(error) : status,
    message: messageIn(reason) || asText(upstream) || messageIn(body) || searchText,
    searchText,
    error,
    retryAfterMs: waitMs > 0 ? Math.min(waitMs, MAX_WAIT_MS) : undefined,
  };
}

function errorIn(body: unknown): Json {
  const outer = asObject(Array.isArray(body) ? body[0] : body);
  return { ...outer, ...asObject(outer.error) };
}

function messageIn(body: unknown): string {
  const { message, error, detail } = errorIn(body);
  return asText(message) || asText(error) || asText(detail);
}

function searchTextOf(body: unknown): string {
  if (!body || typeof body === "string") return asText(body);
  return JSON.stringify(body, (name, value) => (QUOTING_FIELDS.includes(name) ? undefined : value));
}

function statusOf({ code, status_code, type }: Json): number | undefined {
  // Some providers number their errors in a range of their own.
  const status = [code, status_code].map(Number).find((number) => number >= 400 && number < 600);
  return status ?? STATUS_OF_CODE.find(([names]) => names.test(`${code} ${type}`))?.[1];
}

function waitInHeaders(headers: Headers): number {
  const value = headers.get("retry-after") ?? "";
  const ms = Number(headers.get("retry-after-ms")) || Number(value) * 1000 || Date.parse(value) - Date.now();
  return Math.max(0, ms || 0);
}

function waitInText(searchText: string): number {
  const durations = Object.values(WAIT).map((pattern) => pattern.exec(searchText)?.[1]);
  const parts = durations.find(Boolean)?.matchAll(/([\d.]+) ?([a-z]+)/gi) ?? [];
  let ms = 0;
  for (const [, amount, unit = ""] of parts) ms += Number(amount) * (unitMs(unit) ?? 0);
  return Math.round(ms);
}

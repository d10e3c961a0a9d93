import { DAY, formatDuration, formatWait, MINUTE } from "../../system/duration.js";
import { Failure, type FailureCause, messageOf } from "../../system/failure.js";
import { asAmount, asObject, asText } from "../../system/json.js";
import { oneLine } from "../../system/plain-text.js";
import type { Overflow } from "./gauge.js";

/** How long Node's own fetch waits for the next byte. */
export const FETCH_GIVES_UP_MS = 5 * MINUTE;

/** The server sent an error: as a status, or inside a 200. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly body: unknown,
    readonly headers: Headers,
  ) {
    super(`status ${status}`);
  }
}

/** The server answered, but not with a usable reply. */
export class BadResponse extends Error {
  constructor(
    what: string,
    readonly advice = "",
    readonly sample = "",
  ) {
    super(what);
  }
}

export class Stalled extends BadResponse {
  constructor(ms: number) {
    super(`stalled: nothing came for ${formatDuration(ms)}`, "For a slow model, raise --idle-timeout.");
  }
}

/** A change to the request that a server has asked for. */
export type Quirk = "no_stream_options" | "no_tools" | "no_reasoning" | "no_echo";

interface Facts {
  transient?: boolean;
  retryAfterMs?: number;
  overflow?: Overflow;
  /** Remedies to try, in order. */
  quirks?: Quirk[];
}

/** An endpoint's error, understood. */
export class Fault extends Failure {
  constructor(
    kind: FailureCause,
    readonly what: string,
    advice: string,
    readonly facts: Facts = {},
  ) {
    super(kind, advice ? `${what}\n${advice}` : what);
  }
}

const QUIRKS: [Quirk, RegExp][] = [
  ["no_stream_options", /stream_options|include_usage/],
  ["no_reasoning", /reasoning_effort/],
  [
    "no_echo",
    /(?=.*(reasoning_content|reasoning_details|extra_content)).*(unsupported|unknown|not permitted|not allowed)/i,
  ],
  [
    "no_tools",
    /not support (tool|function)|support tool use|enable-auto-tool-choice|requires --jinja|(tools?|function calling)\W[^.]{0,40}(not supported|unsupported|not enabled)|(unsupported|unrecognized|unknown) [\w ]{0,30}\W+tools\b|"tools"\],"msg":"extra/i,
  ],
];
const OVERFLOW =
  /context_length_exceeded|exceed_context_size|maximum context length|prompt is too long|input token count.{0,30}exceeds|reduce the length of the messages|context size has been exceeded|exceeds the (available )?context|request too large/i;
const WINDOW = /(?:maximum context length is|tokens >|tokens allowed \(|context size \(|\bLimit) ?(\d+)/;
const PROMPT_TOKENS = /(?:resulted in|you requested(?: about)?|too long:|token count \(|Requested) ?(\d+)/;
// Gemini says "quota" and "billing" of a per-minute limit too, so those words prove nothing.
const MONEY_SPENT = /insufficient_quota|credit balance is too low/i;
const BAD_KEY = /invalid_api_key|API_KEY_INVALID|API key not valid|incorrect api key/i;
const UNKNOWN_MODEL = /model_not_found|(unknown|invalid|no such) model|model.{0,100}(not found|does not exist)/i;

interface Whereabouts {
  server?: { label: string };
  /** The model's. */
  name?: string;
}

/** The one place where an error from the endpoint gets its meaning and its wording. */
export function diagnose(error: unknown, where: Whereabouts, redact: (text: string) => string): Failure {
  if (error instanceof Failure) return error;
  const label = where.server?.label ?? "the endpoint";
  const excerpt = (text: string) => {
    const words = /^\s*</.test(text) ? (/<title>([^<]*)/i.exec(text)?.[1] ?? "a web page") : text;
    return words.trim() ? `: ${oneLine(redact(words), 200)}` : "";
  };
  if (error instanceof BadResponse) {
    return new Fault("endpoint", `${label} ${error.message}${excerpt(error.sample)}`, error.advice);
  }
  if (error instanceof Refusal) return diagnoseRefusal(error, label, where.name, excerpt);

  let root = error;
  while (root instanceof Error && root.cause) root = root.cause;
  const code = asText(asObject(root).code);
  const passing = (what: string, advice: string) => new Fault("endpoint", what, advice, { transient: true });
  if (code === "ECONNREFUSED") {
    const advice = "Start the server, or check --base-url and any proxy.";
    return passing(`nothing is listening at ${label} (connection refused)`, advice);
  }
  if (/^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(code)) return diagnose(new Stalled(FETCH_GIVES_UP_MS), where, redact);
  if (/CERT|SELF_SIGNED|ERR_SSL|ERR_TLS|UNABLE_TO_VERIFY/.test(code)) {
    const advice = "Check http:// against https://; for a private authority, set NODE_EXTRA_CA_CERTS.";
    return new Fault("endpoint", `no secure connection to ${label} (${code})`, advice);
  }
  return passing(`the connection to ${label} failed${excerpt(messageOf(root))}`, "Check the URL and the network.");
}

function diagnoseRefusal(
  refusal: Refusal,
  label: string,
  model: string | undefined,
  excerpt: (text: string) => string,
) {
  const { status, body } = refusal;
  const outer = asObject(Array.isArray(body) ? body[0] : body);
  const inner = { ...outer, ...asObject(outer.error) };
  const raw = (typeof body === "string" ? body : JSON.stringify(body ?? "")).slice(0, 4000);
  const message = asText(inner.message) || asText(inner.error) || asText(inner.detail) || (body ? raw : "");
  const what = `${label} answered ${status === 200 ? "with an error" : status}${excerpt(message)}`;
  const fault = (kind: FailureCause, advice: string, facts?: Facts) => new Fault(kind, what, advice, facts);
  const number = (pattern: RegExp) => Number(pattern.exec(raw)?.[1]) || undefined;

  // The message is judged before the status, because servers disagree on statuses.
  if (status === 402 || MONEY_SPENT.test(raw)) return fault("quota", "The quota or credit is spent. Top it up.");
  if (status === 401 || BAD_KEY.test(raw)) return fault("auth", "The API key is missing or bad. Check OPENAI_API_KEY.");
  if (status === 413 || OVERFLOW.test(raw)) {
    const window = asAmount(inner.n_ctx) ?? number(WINDOW);
    const promptTokens = asAmount(inner.n_prompt_tokens) ?? number(PROMPT_TOKENS);
    return fault("context", "Shorten the prompt, or /clear.", { overflow: { window, promptTokens } });
  }
  const quirks = QUIRKS.filter(([, pattern]) => pattern.test(raw)).map(([quirk]) => quirk);
  if (status === 403) return fault("auth", "Check OPENAI_API_KEY, and that it may use this model.");
  if (status === 408 || status === 429 || status >= 500) {
    const retryAfterMs = retryAfter(refusal.headers, raw);
    const advice = retryAfterMs ? `It asks for a wait of ${formatWait(retryAfterMs)}.` : "Try again later.";
    return fault("endpoint", advice, { transient: true, retryAfterMs, quirks });
  }
  if (model && UNKNOWN_MODEL.test(raw))
    return fault("endpoint", `Unknown model "${model}": /model lists what there is.`);
  const lost = status === 404 || status === 405 || /unexpected endpoint/i.test(raw);
  const advice = /\/v1\b/.test(label) ? "Check --base-url and --model." : "Does the URL lack /v1?";
  return fault("endpoint", lost ? advice : "", { quirks });
}

function retryAfter(headers: Headers, body: string): number | undefined {
  const value = headers.get("retry-after") ?? /"retryDelay":"([\d.]+)s"/.exec(body)?.[1] ?? "";
  const ms = Number(headers.get("retry-after-ms")) || Number(value) * 1000 || Date.parse(value) - Date.now();
  return ms > 0 ? Math.min(ms, 30 * DAY) : undefined;
}

import { DAY, formatDuration, formatWait, MINUTE } from "../../system/duration.js";
import { Failure, type FailureCause, messageOf } from "../../system/failure.js";
import { asAmount, asObject, asText, type Json, parseJson } from "../../system/json.js";
import { oneLine, plainText } from "../../system/plain-text.js";
import type { Overflow } from "./gauge.js";
import * as says from "./meanings.js";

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

export class MalformedCall extends BadResponse {
  constructor(reason: string) {
    super(`wrote a tool call that could not be read (${reason})`, "Try again.");
  }
}

export class Stalled extends BadResponse {
  constructor(ms: number) {
    super(`stalled: nothing came for ${formatDuration(ms)}`, "For a slow model, raise --idle-timeout.");
  }
}

interface Facts {
  transient?: boolean;
  retryAfterMs?: number;
  overflow?: Overflow;
  /** Remedies to try, in order. */
  quirks?: says.Quirk[];
  /** The longest reply that the remaining credit pays for. */
  affordable?: number;
  isLoading?: boolean;
  isBadCall?: boolean;
  /** The connection closed with no answer. */
  wasDropped?: boolean;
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
    return words.trim() ? `: ${oneLine(redact(plainText(words)), 200)}` : "";
  };
  if (error instanceof BadResponse) {
    const isBadCall = error instanceof MalformedCall;
    return new Fault("endpoint", `${label} ${error.message}${excerpt(error.sample)}`, error.advice, {
      transient: isBadCall,
      isBadCall,
      // A gateway can answer a path that it does not know with a page.
      quirks: error.sample ? ["no_responses"] : [],
    });
  }
  if (error instanceof Refusal) return diagnoseRefusal(error, label, where.name, excerpt);

  let root = error;
  while (root instanceof Error && root.cause) root = root.cause;
  const code = asText(asObject(root).code);
  const wasDropped = /^(UND_ERR_SOCKET|ECONNRESET|EPIPE)$/.test(code);
  const passing = (what: string, advice: string) =>
    new Fault("endpoint", what, advice, { transient: true, wasDropped });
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
  const { body } = refusal;
  const inner = errorIn(body);
  const status =
    refusal.status === 200 ? (says.statusOfCode(inner.code) ?? says.statusOfCode(inner.type) ?? 200) : refusal.status;
  // OpenRouter says "Provider returned error", and keeps the reason here.
  const upstream = asObject(inner.metadata).raw;
  const reason = parseJson(asText(upstream)) ?? upstream;
  const raw = typeof body === "string" ? body.slice(0, 4000) : ownWords(reason ? [reason, body] : (body ?? ""));
  const message = messageIn(reason) || asText(upstream) || messageIn(body) || (body ? raw : "");
  const what = `${label} answered ${refusal.status === 200 ? "with an error" : status}${excerpt(message)}`;
  const number = (pattern: RegExp) => Number(pattern.exec(raw)?.[1]) || undefined;
  const retryAfterMs = retryAfter(refusal.headers, raw);
  const quirks = says.QUIRKS.filter(([, pattern]) => pattern.test(raw)).map(([quirk]) => quirk);
  const fault = (kind: FailureCause, advice: string, facts: Facts = { quirks }) => new Fault(kind, what, advice, facts);

  // The message is judged before the status, because servers disagree on statuses.
  if (says.MALFORMED_CALL.test(raw)) return fault("endpoint", "Try again.", { transient: true, isBadCall: true });
  if (status === 402 || says.isMoneySpent(raw, status, retryAfterMs !== undefined)) {
    return fault("quota", "The quota or credit is spent. Top it up.", { affordable: number(says.AFFORDABLE) });
  }
  if (status === 401 || says.BAD_KEY.test(raw))
    return fault("auth", "The API key is missing or bad. Check OPENAI_API_KEY.");
  if (says.isOverflow(raw, status)) {
    const window = asAmount(inner.n_ctx) ?? number(says.WINDOW);
    const promptTokens = asAmount(inner.n_prompt_tokens) ?? number(says.PROMPT_TOKENS);
    return fault("context", "Shorten the prompt, or /clear.", { overflow: { window, promptTokens } });
  }
  if (status >= 500 && says.LOADING.test(raw))
    return fault("endpoint", "For a large model, raise --idle-timeout.", { transient: true, isLoading: true });
  if (status === 403 && says.MODERATED.test(raw)) return fault("endpoint", "The prompt was refused by moderation.", {});
  if (status === 403) return fault("auth", "Check OPENAI_API_KEY, and that it may use this model.");
  const isUnknownModel = model && says.UNKNOWN_MODEL.test(raw) && !quirks.includes("use_responses");
  const isLost = [404, 405, 501].includes(status) || /unexpected endpoint/i.test(raw);
  if (isLost && !isUnknownModel) quirks.push("no_responses");
  if (status === 408 || status === 429 || status >= 500) {
    const advice = retryAfterMs ? `It asks for a wait of ${formatWait(retryAfterMs)}.` : "Try again later.";
    return fault("endpoint", advice, { transient: true, retryAfterMs, quirks: status === 429 ? [] : quirks });
  }
  if (isUnknownModel) return fault("endpoint", `Unknown model "${model}": /model lists what there is.`);
  const advice = /\/v1\b/.test(label) ? "Check --base-url and --model." : "Does the URL lack /v1?";
  return fault("endpoint", isLost ? advice : "");
}

/** Fields that repeat the prompt or the reply, or OpenRouter's reason, which is read by itself. */
const ECHOES = ["failed_generation", "flagged_input", "input", "prompt", "messages", "raw"];

const ownWords = (body: unknown) =>
  JSON.stringify(body, (name, value) => (ECHOES.includes(name) ? undefined : value)).slice(0, 4000);

function errorIn(body: unknown): Json {
  const outer = asObject(Array.isArray(body) ? body[0] : body);
  return { ...outer, ...asObject(outer.error) };
}

function messageIn(body: unknown): string {
  const { message, error, detail } = errorIn(body);
  return asText(message) || asText(error) || asText(detail);
}

function retryAfter(headers: Headers, body: string): number | undefined {
  const value = headers.get("retry-after") ?? /"retryDelay":"([\d.]+)s"/.exec(body)?.[1] ?? "";
  const ms = Number(headers.get("retry-after-ms")) || Number(value) * 1000 || Date.parse(value) - Date.now();
  return ms > 0 ? Math.min(ms, 30 * DAY) : undefined;
}

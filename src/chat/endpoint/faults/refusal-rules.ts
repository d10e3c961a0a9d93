import type { FailureCause } from "../../../system/failure.js";
import { asAmount } from "../../../system/json.js";
import { formatWait } from "../../../system/time/duration.js";
import type { Overflow } from "../token-estimator.js";
import type { RecoveryHints } from "./faults.js";
import * as phrases from "./phrases.js";
import { matchesAny, numberIn } from "./phrases.js";
import { type Quirk, quirksNamedIn } from "./quirks.js";
import type { RefusalDetails } from "./refusal.js";

/** A refusal, together with the URL and the model that were asked. */
export interface RefusalInContext extends RefusalDetails {
  url: string;
  model: string | undefined;
}

interface RefusalRule {
  name: string;
  kind: FailureCause;
  matches(refusal: RefusalInContext): boolean;
  advice(refusal: RefusalInContext): string;
  hints?(refusal: RefusalInContext): RecoveryHints;
}

const quirksAskedFor = ({ searchText }: RefusalInContext): RecoveryHints => ({ quirks: quirksNamedIn(searchText) });

/** The first rule that matches wins. Rules on the message come first, because servers disagree about statuses. */
const RULES: RefusalRule[] = [
  {
    name: "malformed call",
    kind: "endpoint",
    matches: ({ searchText }) => matchesAny(searchText, phrases.MALFORMED_CALL),
    advice: () => "Try again.",
    hints: ({ searchText }) => ({
      transient: true,
      isBadCall: true,
      // The refusal quotes what the model wrote, which could read like a request for any other change.
      quirks: quirksNamedIn(searchText).filter((quirk) => quirk === "allow_nulls"),
    }),
  },
  {
    name: "no money",
    kind: "quota",
    // OpenRouter sends 402 with a Retry-After when credit is only reserved by requests in flight, which is not a spent
    // quota.
    matches: ({ searchText, status, retryAfterMs }) =>
      matchesAny(searchText, phrases.NO_MONEY) || (status === 402 && !retryAfterMs),
    advice: () => "The quota or credit is spent. Top it up.",
    hints: ({ searchText }) => ({ affordable: numberIn(searchText, phrases.AFFORDABLE) }),
  },
  {
    name: "bad key",
    kind: "auth",
    matches: ({ searchText, status }) => matchesAny(searchText, phrases.BAD_KEY) || status === 401,
    advice: () => "The API key is missing or bad. Check OPENAI_API_KEY.",
    hints: quirksAskedFor,
  },
  {
    name: "cap too large",
    kind: "endpoint",
    matches: isCapOverWindow,
    advice: () => "Lower the cap in --extra-body.",
  },
  {
    name: "overflow",
    kind: "context",
    matches: ({ searchText, status }) => matchesAny(searchText, phrases.OVERFLOW) || status === 413,
    advice: () => "Shorten the prompt, or /clear.",
    hints: (refusal) => ({ overflow: overflowOf(refusal) }),
  },
  {
    name: "loading",
    kind: "endpoint",
    matches: (refusal) => matchesAny(refusal.searchText, phrases.LOADING) && isServersFault(refusal),
    advice: () => "For a large model, raise --idle-timeout.",
    hints: () => ({ transient: true, isLoading: true }),
  },
  {
    name: "moderated",
    kind: "endpoint",
    matches: ({ searchText, status }) => matchesAny(searchText, phrases.MODERATED) && status === 403,
    advice: () => "The prompt was refused by moderation.",
  },
  {
    name: "forbidden",
    kind: "auth",
    matches: ({ status }) => status === 403,
    advice: () => "Check OPENAI_API_KEY, and that it may use this model.",
    hints: quirksAskedFor,
  },
  {
    name: "rate limit",
    kind: "endpoint",
    matches: isRateLimit,
    advice: whenToRetry,
    hints: ({ retryAfterMs }) => ({ transient: true, retryAfterMs, quirks: [] }),
  },
  {
    name: "server trouble",
    kind: "endpoint",
    matches: (refusal) => isServersFault(refusal) || refusal.status === 408,
    advice: whenToRetry,
    hints: ({ searchText, status, retryAfterMs }) => ({
      transient: true,
      retryAfterMs,
      quirks: status === 501 ? quirksToLeaveResponses(searchText) : quirksNamedIn(searchText),
    }),
  },
  {
    name: "unknown model",
    kind: "endpoint",
    matches: isUnknownModel,
    advice: ({ model }) => `Unknown model "${model}": /model lists what there is.`,
    hints: (refusal) => ({ ...quirksAskedFor(refusal), isNotFound: true }),
  },
  {
    name: "unknown path",
    kind: "endpoint",
    matches: ({ searchText, status }) =>
      matchesAny(searchText, phrases.UNKNOWN_PATH) || status === 404 || status === 405,
    advice: ({ url }) => (/\/v1\b/.test(url) ? "Check --base-url and --model." : "Does the URL lack /v1?"),
    hints: ({ searchText }) => ({ quirks: quirksToLeaveResponses(searchText), isNotFound: true }),
  },
];

const BAD_REQUEST: RefusalRule = {
  name: "bad request",
  kind: "endpoint",
  matches: () => true,
  advice: () => "",
  hints: quirksAskedFor,
};

export const ruleFor = (refusal: RefusalInContext): RefusalRule =>
  RULES.find(({ matches }) => matches(refusal)) ?? BAD_REQUEST;

/** Whether the reply cap alone exceeds the context window, in which case a shorter prompt would not help. */
function isCapOverWindow({ searchText }: RefusalInContext): boolean {
  const cap = numberIn(searchText, phrases.LARGE_CAP);
  return cap !== undefined && cap >= (numberIn(searchText, phrases.WINDOW) ?? 0);
}

function overflowOf({ error, searchText }: RefusalInContext): Overflow {
  return {
    window: asAmount(error.n_ctx) ?? numberIn(searchText, phrases.WINDOW),
    promptTokens: asAmount(error.n_prompt_tokens) ?? numberIn(searchText, phrases.PROMPT_TOKENS),
  };
}

function isServersFault({ status = 0 }: RefusalInContext): boolean {
  return status >= 500;
}

/** An error inside a stream may have no known status, but if it names a wait, it is a rate limit. */
function isRateLimit({ status, retryAfterMs }: RefusalInContext): boolean {
  const namesWait = retryAfterMs !== undefined;
  return status === 429 || (namesWait && (status === undefined || status === 402));
}

function whenToRetry({ retryAfterMs }: RefusalInContext): string {
  return retryAfterMs ? `It asks for a wait of ${formatWait(retryAfterMs)}.` : "Try again later.";
}

/** A model that the server offers only through the Responses API does not count as unknown. */
function isUnknownModel({ model, searchText }: RefusalInContext): boolean {
  return (
    Boolean(model) &&
    matchesAny(searchText, phrases.UNKNOWN_MODEL) &&
    !quirksNamedIn(searchText).includes("use_responses")
  );
}

function quirksToLeaveResponses(searchText: string): Quirk[] {
  return [...quirksNamedIn(searchText), "no_responses"];
}

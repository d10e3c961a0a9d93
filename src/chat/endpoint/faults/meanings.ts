import type { FailureCause } from "../../../system/failure.js";
import { asAmount } from "../../../system/json.js";
import { formatWait } from "../../../system/time/duration.js";
import type { Overflow } from "../gauge.js";
import type { Facts } from "./faults.js";
import * as phrases from "./phrases.js";
import { numberIn, says } from "./phrases.js";
import { type Quirk, quirksNamedIn } from "./quirks.js";
import type { Said } from "./refusal.js";

/** A refusal, and what was asked for. */
export interface Case extends Said {
  url: string;
  model: string | undefined;
}

interface Meaning {
  name: string;
  kind: FailureCause;
  holds(refusal: Case): boolean;
  advice(refusal: Case): string;
  facts?(refusal: Case): Facts;
}

const askedChanges = ({ words }: Case): Facts => ({ quirks: quirksNamedIn(words) });

/** The first that holds wins. Words come before statuses, on which servers disagree. */
const MEANINGS: Meaning[] = [
  {
    name: "malformed call",
    kind: "endpoint",
    holds: ({ words }) => says(words, phrases.MALFORMED_CALL),
    advice: () => "Try again.",
    facts: () => ({ transient: true, isBadCall: true }),
  },
  {
    name: "no money",
    kind: "quota",
    // OpenRouter's 402 names a wait when the credit is only held by requests in flight.
    holds: ({ words, status, retryAfterMs }) => says(words, phrases.NO_MONEY) || (status === 402 && !retryAfterMs),
    advice: () => "The quota or credit is spent. Top it up.",
    facts: ({ words }) => ({ affordable: numberIn(words, phrases.AFFORDABLE) }),
  },
  {
    name: "bad key",
    kind: "auth",
    holds: ({ words, status }) => says(words, phrases.BAD_KEY) || status === 401,
    advice: () => "The API key is missing or bad. Check OPENAI_API_KEY.",
    facts: askedChanges,
  },
  {
    name: "cap too large",
    kind: "endpoint",
    holds: isCapPastTheModel,
    advice: () => "Lower the cap in --extra-body.",
  },
  {
    name: "overflow",
    kind: "context",
    holds: ({ words, status }) => says(words, phrases.OVERFLOW) || status === 413,
    advice: () => "Shorten the prompt, or /clear.",
    facts: (refusal) => ({ overflow: overflowOf(refusal) }),
  },
  {
    name: "loading",
    kind: "endpoint",
    holds: (refusal) => says(refusal.words, phrases.LOADING) && isServersFault(refusal),
    advice: () => "For a large model, raise --idle-timeout.",
    facts: () => ({ transient: true, isLoading: true }),
  },
  {
    name: "moderated",
    kind: "endpoint",
    holds: ({ words, status }) => says(words, phrases.MODERATED) && status === 403,
    advice: () => "The prompt was refused by moderation.",
  },
  {
    name: "forbidden",
    kind: "auth",
    holds: ({ status }) => status === 403,
    advice: () => "Check OPENAI_API_KEY, and that it may use this model.",
    facts: askedChanges,
  },
  {
    name: "rate limit",
    kind: "endpoint",
    holds: isRateLimit,
    advice: whenToRetry,
    facts: ({ retryAfterMs }) => ({ transient: true, retryAfterMs, quirks: [] }),
  },
  {
    name: "server trouble",
    kind: "endpoint",
    holds: (refusal) => isServersFault(refusal) || refusal.status === 408,
    advice: whenToRetry,
    facts: ({ words, status, retryAfterMs }) => ({
      transient: true,
      retryAfterMs,
      quirks: status === 501 ? awayFromResponses(words) : quirksNamedIn(words),
    }),
  },
  {
    name: "unknown model",
    kind: "endpoint",
    holds: isUnknownModel,
    advice: ({ model }) => `Unknown model "${model}": /model lists what there is.`,
    facts: askedChanges,
  },
  {
    name: "unknown path",
    kind: "endpoint",
    holds: ({ words, status }) => says(words, phrases.UNKNOWN_PATH) || status === 404 || status === 405,
    advice: ({ url }) => (/\/v1\b/.test(url) ? "Check --base-url and --model." : "Does the URL lack /v1?"),
    facts: ({ words }) => ({ quirks: awayFromResponses(words) }),
  },
];

const BAD_REQUEST: Meaning = {
  name: "bad request",
  kind: "endpoint",
  holds: () => true,
  advice: () => "",
  facts: askedChanges,
};

export const meaningOf = (refusal: Case): Meaning => MEANINGS.find(({ holds }) => holds(refusal)) ?? BAD_REQUEST;

/** A shorter prompt cures a cap that only the window's rest cannot hold, but not this. */
function isCapPastTheModel({ words }: Case): boolean {
  const cap = numberIn(words, phrases.LARGE_CAP);
  return cap !== undefined && cap >= (numberIn(words, phrases.WINDOW) ?? 0);
}

function overflowOf({ error, words }: Case): Overflow {
  return {
    window: asAmount(error.n_ctx) ?? numberIn(words, phrases.WINDOW),
    promptTokens: asAmount(error.n_prompt_tokens) ?? numberIn(words, phrases.PROMPT_TOKENS),
  };
}

function isServersFault({ status = 0 }: Case): boolean {
  return status >= 500;
}

/** An error in a stream may have no code that we know, but a wait that it names says enough. */
function isRateLimit({ status, retryAfterMs }: Case): boolean {
  const namesWait = retryAfterMs !== undefined;
  return status === 429 || (namesWait && (status === undefined || status === 402));
}

function whenToRetry({ retryAfterMs }: Case): string {
  return retryAfterMs ? `It asks for a wait of ${formatWait(retryAfterMs)}.` : "Try again later.";
}

/** A model that is only missing from one of the two APIs is not unknown. */
function isUnknownModel({ model, words }: Case): boolean {
  return Boolean(model) && says(words, phrases.UNKNOWN_MODEL) && !quirksNamedIn(words).includes("use_responses");
}

function awayFromResponses(words: string): Quirk[] {
  return [...quirksNamedIn(words), "no_responses"];
}

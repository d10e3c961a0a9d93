// What servers' words mean. They go by the sense, because every provider has its own wording.

/** A change to the request that a server has asked for. */
export type Quirk =
  | "use_responses"
  | "no_responses"
  | "no_stream_options"
  | "no_reasoning"
  | "no_encrypted"
  | "always_echo"
  | "no_echo"
  | "no_system"
  | "no_tools";

const REFUSED = "(unsupported|unknown|not (supported|permitted|allowed|found)|could not be)";

/** In the order in which they are tried. */
export const QUIRKS: [Quirk, RegExp][] = [
  [
    "use_responses",
    /\/responses|responses (api|endpoint)|not a chat model|not [\w ]{0,30} \S{0,4}\/chat\/completions endpoint|chatCompletion operation does not work/i,
  ],
  ["no_responses", /responses|(unsupported|unknown|unexpected) endpoint|\broute\b|not implemented/i],
  ["no_stream_options", /stream_options|include_usage/],
  ["no_reasoning", /reasoning_effort/],
  ["no_encrypted", new RegExp(`^(?=.*(encrypted.content|\\Winclude\\W)).*${REFUSED}`, "is")],
  ["always_echo", /^(?=.*reasoning_content).*(passed back|missing|required)/is],
  [
    "no_echo",
    new RegExp(
      `^(?=.*(reasoning_content|reasoning_details|extra_content|encrypted.content|['"]reasoning\\\\?['"]|\\Wrs_)).*${REFUSED}`,
      "is",
    ),
  ],
  [
    "no_system",
    /(system|developer) (role|messages?|prompts?|instructions?)[^.]{0,20} not (supported|enabled|allowed)|n(o|')t support\W+system|only user and assistant roles|roles must alternate/i,
  ],
  [
    "no_tools",
    /not support (tool|function)|support tool use|enable-auto-tool-choice|requires --jinja|(tools?|function calling)\W[^.]{0,60}(not supported|unsupported|not enabled)|(unsupported|unrecognized|unknown) [\w ]{0,30}\W+tools\b|"tools"\],"msg":"extra|reasoning_effort.{0,60}not support.{0,10}none/i,
  ],
];

const KNOWN_OVERFLOW =
  /context_length_exceeded|exceed_context_size|maximum context length|input token count.{0,30}exceeds|reduce the length of the messages|exceeds the (available )?context|request too large/i;
const A_SIZE =
  /context[ _-]?(length|window|size|limit)|n_ctx|max(imum)?[_ ](model[_ ]len|(prompt|input|sequence|message)[_ ](length|tokens))|token limit|(input|prompt) (length|tokens)|prompt exceeds/i;
const TOO_MUCH = /exceed|overflow|too (long|large|many)|(greater|longer|larger|more) than|request contains|range of/i;
const A_LONG_PROMPT =
  /(prompt|inputs?|conversation)\b[^.]{0,40}(too long|too many tokens|tokens[^.]{0,40}must be <)|too many (input |prompt )?tokens/i;
/** A server that works the reply's room out by itself, and finds none. */
const NO_ROOM = /max_\w*tokens\W+must be [^.]{0,30}got -\d/;
const A_LARGE_CAP = /max_\w*tokens\W+is too large\W*(\d*)/;
const A_RATE = /rate.?limit|per[ -](min|hour|day)|\b[TR]P[MD]\b|please wait|slow down/i;

export function isOverflow(text: string, status: number): boolean {
  const cap = A_LARGE_CAP.exec(text)?.[1];
  // A cap that is too large for the model itself is not cured by a shorter prompt.
  if (cap !== undefined) return Number(cap) < Number(WINDOW.exec(text)?.[1]);
  if (status === 413 || KNOWN_OVERFLOW.test(text) || NO_ROOM.test(text)) return true;
  if (status === 429 || A_RATE.test(text)) return false;
  return (A_SIZE.test(text) && TOO_MUCH.test(text)) || A_LONG_PROMPT.test(text);
}

export const WINDOW =
  /(?:maximum (?:context|prompt) length is|tokens >|tokens allowed \(|context size \(|\bLimit|n_ctx:|context length of(?: only)?) ?(\d+)/;
export const PROMPT_TOKENS =
  /(?:resulted in|you requested(?: about)?|too long:|token count \(|Requested|n_keep:|request contains) ?(\d+)/;

// Gemini says "quota" and "billing" of a per-minute limit too, so those words prove nothing.
const NO_MONEY =
  /insufficient[_ ](quota|credits?|balance|funds)|balance is too low|(out of|no|used (all|up)[\w ]{0,20}) credits|spend(ing)?[_ ](limit|cap)|billing_(hard_limit|not_active)/i;
const MONEY = String.raw`\b(credits?|balance|funds|(?<!(thinking|token|reasoning) )budget)\b`;
const LITTLE_MONEY = new RegExp(
  [
    String.raw`\b(not enough|no|doesn't have any|exceeded|over)\b[\w ]{0,25}?${MONEY}`,
    String.raw`${MONEY}[\w ]{0,20}(insufficient|used|exhausted|depleted|exceeded|reached)`,
    "key limit exceeded|specified API usage limit",
  ].join("|"),
  "i",
);
/** Money does not come back in a few seconds, whatever else the message advises. */
const PASSES_SOON = /(try again|retry) (in|after) [\d.]+ ?m?s/i;

/** Gateways and rate limiters have budgets and limits too, so loose wording counts only where nothing else fits. */
export const isMoneySpent = (text: string, status: number, hasRetryAfter: boolean): boolean =>
  !PASSES_SOON.test(text) &&
  (NO_MONEY.test(text) || (status < 500 && !hasRetryAfter && !A_RATE.test(text) && LITTLE_MONEY.test(text)));

export const AFFORDABLE = /can only afford (\d+)/;
export const BAD_KEY = /invalid_api_key|API_KEY_INVALID|API key not valid|incorrect api key/i;
export const MODERATED = /moderation|flagged|content[_ ](policy|filter|violates)|guardrail/i;
export const UNKNOWN_MODEL = /model_not_found|(unknown|invalid|no such) model|model.{0,100}(not found|does not exist)/i;
export const LOADING =
  /(?<!(error|fail\w*|while|when) )loading model|model\b[^.]{0,80}(is (currently |still )?(loading|being loaded|warming up)|not ready yet)/i;
export const MALFORMED_CALL = /tool_use_failed|malformed_function_call/i;
export const NORMAL_END = /^(stop|tool_calls?|function_call|tool_use|end_turn|stop_sequence|eos(_token)?|completed?)$/i;

/** An error inside a stream has no status, and its code may be a word. */
export const statusOfCode = (code: unknown): number | undefined =>
  Number(code) ||
  (/rate_limit/.test(`${code}`)
    ? 429
    : /server_error|overloaded|unavailable|timeout/.test(`${code}`)
      ? 500
      : undefined);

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
  ["use_responses", /v1\\?\/responses|responses (api|endpoint)|not a chat model/i],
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
    /(system|developer) (role|messages?|prompts?|instructions?)[^.]{0,20} not (supported|enabled)|not support\W+system/i,
  ],
  [
    "no_tools",
    /not support (tool|function)|support tool use|enable-auto-tool-choice|requires --jinja|(tools?|function calling)\W[^.]{0,60}(not supported|unsupported|not enabled)|(unsupported|unrecognized|unknown) [\w ]{0,30}\W+tools\b|"tools"\],"msg":"extra|reasoning_effort.{0,60}not support.{0,10}none/i,
  ],
];

const KNOWN_OVERFLOW =
  /context_length_exceeded|exceed_context_size|maximum context length|input token count.{0,30}exceeds|reduce the length of the messages|exceeds the (available )?context|request too large/i;
const A_WINDOW =
  /context[ _-]?(length|window|size|limit)|n_ctx|max(imum)?[_ ](model[_ ]len|(prompt|input|sequence)[_ ](length|tokens))|token limit/i;
const TOO_MUCH = /exceed|overflow|too (long|large|many)|(greater|longer|larger|more) than|request contains/i;
const A_LONG_PROMPT =
  /(prompt|inputs?|conversation)\b[^.]{0,40}(too long|too many tokens|tokens[^.]{0,40}must be <)|too many (input |prompt )?tokens/i;
const A_LARGE_CAP = /max_(completion_|output_)?tokens\W+is too large/;
const A_RATE = /rate.?limit|per[ -](min|hour|day)|\b[TR]P[MD]\b|please wait/i;

export const isOverflow = (text: string, status: number): boolean =>
  !A_LARGE_CAP.test(text) &&
  (status === 413 ||
    KNOWN_OVERFLOW.test(text) ||
    (status !== 429 &&
      !A_RATE.test(text) &&
      ((A_WINDOW.test(text) && TOO_MUCH.test(text)) || A_LONG_PROMPT.test(text))));

export const WINDOW =
  /(?:maximum (?:context|prompt) length is|tokens >|tokens allowed \(|context size \(|\bLimit|n_ctx:|context length of(?: only)?) ?(\d+)/;
export const PROMPT_TOKENS =
  /(?:resulted in|you requested(?: about)?|too long:|token count \(|Requested|n_keep:|request contains) ?(\d+)/;

// Gemini says "quota" and "billing" of a per-minute limit too, so those words prove nothing.
export const MONEY_SPENT =
  /insufficient[_ ](quota|credits?|balance|funds)|balance is too low|(out of|no|used (all|up)[\w ]{0,20}) credits|credits?[\w ]{0,20} (used|exhausted|depleted)|spend(ing)?[_ ](limit|cap)|(?<!(thinking|token|reasoning) )budget[\w ]{0,20}exceeded|exceeded[\w ]{0,20}(?<!(thinking|token|reasoning)) budget|billing_hard_limit/i;
/** Money does not come back in a few seconds, whatever else the message advises. */
export const PASSES_SOON = /(try again|retry) (in|after) [\d.]+ ?m?s/i;
export const AFFORDABLE = /can only afford (\d+)/;
export const BAD_KEY = /invalid_api_key|API_KEY_INVALID|API key not valid|incorrect api key/i;
export const MODERATED = /moderation|flagged|content[_ ](policy|filter)/i;
export const UNKNOWN_MODEL = /model_not_found|(unknown|invalid|no such) model|model.{0,100}(not found|does not exist)/i;
export const LOADING = /(?<!(error|fail\w*|while|when) )loading model|model[^.]{0,80} is (currently |still )?loading/i;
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

// Patterns for the error messages of providers. refusals.ts in the tests has each message and its source.

/** Patterns by provider. */
export type Phrases = Record<string, RegExp>;

export const matchesAny = (text: string, phrases: Phrases): boolean =>
  Object.values(phrases).some((pattern) => pattern.test(text));

/** Returns the number that the first matching pattern captures. */
export function numberIn(text: string, phrases: Phrases): number | undefined {
  const numbers = Object.values(phrases).map((pattern) => Number(pattern.exec(text)?.[1]));
  return numbers.find((number) => number > 0);
}

export const OVERFLOW: Phrases = {
  "OpenAI's code": /context_length_exceeded/,
  "OpenAI, OpenRouter, vLLM, Mistral": /maximum context length/i,
  "OpenAI's Responses": /exceeds the context window/i,
  // These count as overflow, because waiting cannot help a request that exceeds a whole minute's allowance.
  "OpenAI's and Groq's rate limits": /request too large/i,
  Groq: /reduce the length of the messages/i,
  "Anthropic, Ollama, z.ai": /prompt (is )?too long/i,
  Bedrock: /input is too long/i,
  Copilot: /prompt token count of \d+ exceeds/i,
  DashScope: /range of input length/i,
  DS4: /configured context size is/i,
  Gemini: /input token count.{0,30}exceeds/i,
  Kimi: /exceeded model token limit/i,
  "llama.cpp": /exceed_context_size|exceeds the available context|context size has been exceeded/i,
  "LM Studio": /greater than the context length|context length of (only )?\d|>= n_ctx/i,
  MiniMax: /context window exceeds/i,
  Ollama: /prompt is longer than the context length/i,
  "Ollama, when it has dropped the question and a Qwen template misses it": /no user query found in messages/i,
  Perplexity: /too_many_prompt_tokens/,
  Poolside: /input length \d+ exceeds/i,
  TGI: /`inputs` (tokens \+ `max_new_tokens` must be|must have less than)/,
  Together: /longer than the model's context length/i,
  vLLM: /longer than the maximum model length/i,
  "vLLM, which works out the reply's room and finds none": /max_tokens must be at least 1, got -\d/,
  xAI: /maximum prompt length/i,
  "z.ai in China": /prompt exceeds max length/i,
};

export const WINDOW: Phrases = {
  "OpenAI, xAI": /maximum (?:context|prompt) length is (\d+)/,
  "OpenAI's rate limit": /\bLimit (\d+)/,
  Anthropic: /tokens > (\d+)/,
  Gemini: /tokens allowed \((\d+)/,
  "llama.cpp": /context size \((\d+)/,
  "LM Studio": /(?:n_ctx(?:: | \()|context length of (?:only )?)(\d+)/,
};

export const PROMPT_TOKENS: Phrases = {
  "OpenAI, OpenRouter": /(?:resulted in|you requested(?: about)?) (\d+) tokens/,
  "OpenAI's rate limit": /Requested (\d+)/,
  Anthropic: /too long: (\d+)/,
  Gemini: /token count \((\d+)/,
  "LM Studio": /n_keep(?:: | \()(\d+)/,
  vLLM: /at least (\d+) input tokens/,
  xAI: /request contains (\d+)/,
};

export const LARGE_CAP: Phrases = {
  "OpenAI, vLLM": /max_\w*tokens\W+is too large: (\d+)/,
};

// The words "quota", "billing" and "budget" alone are not enough, because Gemini and gateways use them for rate limits
// too.
export const NO_MONEY: Phrases = {
  OpenAI: /insufficient_quota|billing_not_active|no credits remaining/i,
  Anthropic: /credit balance is too low|specified API usage limits/i,
  "DeepSeek, Moonshot": /insufficient[_ ]balance/i,
  Gemini: /exceeded its monthly spending cap|credits are depleted/i,
  LiteLLM: /Budget has been exceeded|Exceeded ?[Bb]udget/,
  OpenRouter: /(?<!API )key limit exceeded|prompt tokens limit exceeded/i,
  xAI: /used all available credits|doesn't have any credits/i,
};

export const AFFORDABLE: Phrases = {
  OpenRouter: /can only afford (\d+)/,
};

export const BAD_KEY: Phrases = {
  "OpenAI, xAI": /invalid_api_key|incorrect api key/i,
  Gemini: /API_KEY_INVALID|API key not valid/i,
};

export const MODERATED: Phrases = {
  OpenRouter: /moderation|flagged/i,
  xAI: /content violates/i,
};

export const UNKNOWN_MODEL: Phrases = {
  Azure: /model_not_found|model.{0,100}does not exist/i,
  Ollama: /model.{0,100}not found/i,
  "OpenAI, LiteLLM": /invalid model/i,
  OpenRouter: /not a valid model/i,
};

export const UNKNOWN_PATH: Phrases = {
  "LM Studio": /unexpected endpoint/i,
};

export const LOADING: Phrases = {
  "llama.cpp": /(^|")loading model/i,
  "Hugging Face": /is currently loading/i,
};

export const MALFORMED_CALL: Phrases = {
  Groq: /tool_use_failed/,
  Gemini: /malformed_function_call/i,
};

/** Each pattern captures a duration, such as `11.054s`, `7m12s` or `20 seconds`. */
export const WAIT: Phrases = {
  "OpenAI, Groq": /try again in ((?:[\d.]{1,20}(?:ms|[hms])){1,3})\b/i,
  Azure: /retry after (\d{1,9} seconds?)/i,
  Gemini: /(?:retry in |"retryDelay":")([\d.]{1,20}m?s)/,
};

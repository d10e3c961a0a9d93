// Real refusals, by what they mean. A source is a GitHub issue, or a project whose tests hold a recording. Ids are
// shortened, and `…` marks a cut. Where a source gives no status, it is 400.

const PI = "earendil-works/pi, overflow.ts";
const RUBY_LLM = "crmne/ruby_llm, recorded";

/** `body` is the server's `error`, or only its message. `facts` are what must be read from it. */
const row = (status, provider, source, body, facts = {}) => ({ status, provider, source, body, facts });
const overflow = (window, promptTokens) => ({ overflow: { window, promptTokens } });
const waits = (retryAfterMs) => ({ transient: true, retryAfterMs });

// biome-ignore format: a row for each message
export const REFUSALS = {
  "malformed call": [
    row(200, "Groq", "anomalyco/opencode 1018", { message: "Failed to call a function. Please adjust your prompt.", code: "tool_use_failed", status_code: 400 }),
    row(200, "Gemini", "a finish_reason, as several clients log it", "function_call_filter: MALFORMED_FUNCTION_CALL"),
  ],
  "no money": [
    row(429, "OpenAI", "Pythagora-io/gpt-pilot 340", { message: "You exceeded your current quota, please check your plan and billing details.", type: "insufficient_quota" }),
    row(429, "OpenAI", "BerriAI/litellm 2743", { message: "Your account is not active, please check your billing details on our website.", code: "billing_not_active" }),
    row(400, "OpenAI", "dyad-sh/dyad 4184", "You have no credits remaining. Add credits to continue using the API…"),
    row(400, "Anthropic", "TauricResearch/TradingAgents 501", "Your credit balance is too low to access the Anthropic API."),
    row(400, "Anthropic", "anthropics/claude-code 2127", "You have reached your specified API usage limits. You will regain access on 2025-07-01 at 00:00 UTC."),
    row(429, "xAI", "continuedev/continue 10373", "Your team … has either used all available credits or reached its monthly spending limit."),
    row(403, "xAI", "as several clients log it", "Your newly created team doesn't have any credits or licenses yet."),
    row(402, "DeepSeek", "harry0703/MoneyPrinterTurbo 770", "Insufficient Balance"),
    row(429, "Moonshot", "continuedev/continue 11443", "Your account org-… is suspended due to insufficient balance, please recharge your account"),
    row(402, "OpenRouter", "babikov/doka-site 7", "This request requires more credits, or fewer max_tokens. You requested up to 65536 tokens, but can only afford 10114.", { affordable: 10114 }),
    row(403, "OpenRouter", "gptme/gptme 1449", "Key limit exceeded (monthly limit). Manage it using https://openrouter.ai/settings/keys"),
    row(400, "OpenRouter", "anomalyco/opencode 12219", "Prompt tokens limit exceeded: 230799 > 91442. To increase, visit … and create a key with a higher monthly limit"),
    row(429, "LiteLLM", "BerriAI/litellm 40002", "Budget has been exceeded! Key=… Current cost: 0.0, … Max budget: 2.5"),
    row(429, "LiteLLM", "BerriAI/litellm 14144", "No deployments available - crossed budget: Exceeded budget for deployment model_name: xxx, …"),
    row(429, "Gemini", "as several clients log it", "Your project has exceeded its monthly spending cap."),
    row(429, "Gemini", "as several clients log it", "Your prepayment credits are depleted."),
  ],
  "bad key": [
    row(401, "OpenAI", "chatanywhere/GPT_API_free 427", { message: "Incorrect API key provided: sk-….", code: "invalid_api_key" }),
    row(400, "xAI", "yaroslavyaroslav/OpenAI-sublime-text 93", "Incorrect API key provided: xa***Ju."),
    row(400, "Gemini", "zeroclaw-labs/zeroclaw 194", { message: "API key not valid. Please pass a valid API key.", details: [{ reason: "API_KEY_INVALID" }] }),
  ],
  "cap too large": [
    row(400, "OpenAI", "tailcallhq/forgecode 1185", "max_tokens is too large: 20480. This model supports at most 16384 completion tokens, whereas you provided 20480."),
  ],
  overflow: [
    row(400, "OpenAI", "ChatGPTNextWeb/NextChat 3195", { message: "This model's maximum context length is 8192 tokens. However, you requested 8256 tokens (64 in the messages, 8192 in the completion).", code: "context_length_exceeded" }, overflow(8192, 8256)),
    row(400, "OpenAI", PI, "Your input exceeds the context window of this model"),
    row(429, "OpenAI", "Aider-AI/aider 1880", { message: "Request too large for gpt-4o in organization org-… on tokens per min (TPM): Limit 30000, Requested 36278.", code: "rate_limit_exceeded" }, overflow(30000, 36278)),
    row(400, "Anthropic", PI, "prompt is too long: 213462 tokens > 200000 maximum", overflow(200000, 213462)),
    row(413, "Anthropic", PI, { type: "request_too_large", message: "Request exceeds the maximum size" }),
    row(400, "Bedrock", PI, "input is too long for requested model"),
    row(400, "Copilot", "jjleng/copilot-more 35", "prompt token count of 93854 exceeds the limit of 90000"),
    row(400, "DashScope", PI, "Range of input length should be [1, X]"),
    row(400, "DS4", PI, "Prompt has X tokens, but the configured context size is Y tokens"),
    row(400, "Gemini", PI, "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)", overflow(1048575, 1196265)),
    row(400, "Groq", PI, "Please reduce the length of the messages or completion"),
    row(400, "Kimi", PI, "Your request exceeded model token limit: X (requested: Y)"),
    row(400, "llama.cpp", RUBY_LLM, { message: "request (10015 tokens) exceeds the available context size (8192 tokens), try increasing it", type: "exceed_context_size_error", n_prompt_tokens: 10015, n_ctx: 8192 }, overflow(8192, 10015)),
    row(500, "llama.cpp", "ggml-org/llama.cpp 19774", "Context size has been exceeded."),
    row(400, "LM Studio", "lmstudio-ai/lmstudio-bug-tracker 546", "… However, the model is loaded with context length of only 32768 tokens, which is not enough.", overflow(32768)),
    row(400, "LM Studio", PI, "tokens to keep from the initial prompt is greater than the context length"),
    row(400, "LM Studio", "anomalyco/opencode 11141", "Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)", overflow(7424, 15028)),
    row(400, "MiniMax", PI, "invalid params, context window exceeds limit"),
    row(400, "Mistral", PI, "Prompt contains X tokens … too large for model with Y maximum context length"),
    row(500, "Ollama", "OneUptime's docs", "no user query found in messages"),
    row(400, "Ollama", "its source", "the prompt is longer than the context length currently available to the model"),
    row(400, "Ollama", PI, "prompt too long; exceeded max context length by X tokens"),
    row(400, "OpenRouter", RUBY_LLM, "This endpoint's maximum context length is 200000 tokens. However, you requested about 2500021 tokens (2500021 of text input).", overflow(200000, 2500021)),
    row(400, "Perplexity", RUBY_LLM, { message: "The total length of all messages is too long.", type: "too_many_prompt_tokens" }),
    row(400, "Poolside", `${PI}, with numbers filled in`, "Input length 9000 exceeds the maximum allowed input length of 8192 tokens."),
    row(400, "TGI", "huggingface/chat-ui 1149", "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192."),
    row(422, "TGI", "meta-llama/llama 1103", "Input validation error: `inputs` must have less than 4096 tokens. Given: 4545"),
    row(400, "Together", PI, "The input (X tokens) is longer than the model's context length (Y tokens)."),
    row(400, "vLLM", "vllm-project/vllm 42474", "This model's maximum context length is 128000 tokens. However, you requested 65535 output tokens and your prompt contains at least 62466 input tokens, …", overflow(128000, 62466)),
    row(400, "vLLM", "vllm-project/vllm 4667", "max_tokens must be at least 1, got -186."),
    row(400, "vLLM", "stepfun-ai/Step-Audio-R1 3, with numbers from another report", "'max_tokens' or 'max_completion_tokens' is too large: 64000. This model's maximum context length is 64001 tokens and your request has 24235 input tokens", overflow(64001)),
    row(500, "vLLM", "langchain-ai/deepagents 468", "The decoder prompt (length 66501) is longer than the maximum model length of 65536."),
    row(400, "xAI", PI, "This model's maximum prompt length is 131072 but the request contains 537812 tokens", overflow(131072, 537812)),
    row(400, "z.ai", PI, { code: "1261", message: "Prompt exceeds max length" }),
  ],
  loading: [
    row(503, "llama.cpp", "mindverse/Second-Me 20", { message: "Loading model", type: "unavailable_error" }),
    row(503, "Hugging Face", "ela-codes/vibin 2", "Model mrm8488/t5-base-finetuned-emotion is currently loading"),
  ],
  moderated: [
    row(200, "OpenRouter", "fuzz4all/fuzz4all 9", { message: 'openai/gpt-4 requires moderation on OpenAI. Your input was flagged for "harassment". No credits were charged.', code: 403 }),
    row(403, "xAI", "UKGovernmentBEIS/inspect_ai 2267", "Content violates usage guidelines."),
  ],
  "rate limit": [
    row(200, "OpenAI", "openai/codex, its test of response.failed", { code: "rate_limit_exceeded", message: "Rate limit reached for gpt-5.1 in organization org-AAA on tokens per min (TPM): Limit 30000, Used 22999, Requested 12528. Please try again in 11.054s. Visit …" }, waits(11_054)),
    row(429, "OpenAI", "openai/codex 797", "Rate limit reached for o4-mini … on requests per day (RPD): Limit 200, Used 200, Requested 1. Please try again in 7m12s.", waits(432_000)),
    row(429, "OpenAI", "daveshap/Medical_Intake 9", "Rate limit reached for 10KTPM-200RPM … Limit: 10000 / min. Please try again in 6ms.", waits(6)),
    row(429, "Groq", "danielmiessler/Fabric 364", "Rate limit reached for model `llama3-70b-8192` … Please try again in 50.597142857s.", waits(50_597)),
    row(429, "Azure", "jasonacox/TinyLLM 17", "Requests to the ChatCompletions_Create Operation … have exceeded token rate limit of your current AIServices S0 pricing tier. Please retry after 86400 seconds.", waits(86_400_000)),
    row(200, "Azure", "earendil-works/pi 7983", { type: "too_many_requests", code: "rate_limit_exceeded", message: "Your requests to the deployment have exceeded rate limit." }),
    row(429, "Gemini", "continuedev/continue 10085", "You exceeded your current quota, please check your plan and billing details. … Please retry in 38.863719904s.", waits(38_864)),
    row(429, "Gemini", "diegosouzapw/OmniRoute 7961", { details: [{ retryDelay: "26s" }] }, waits(26_000)),
    row(429, "Anthropic", "FoundationAgents/OpenManus 746", "This request would exceed the rate limit for your organization of 20,000 input tokens per minute. … Please reduce the prompt length or the maximum tokens requested, or try again later."),
    row(429, "Cerebras", "continuedev/continue 9800", "Tokens per minute limit exceeded - too many tokens processed."),
  ],
  "server trouble": [
    row(500, "g4f", "xtekky/gpt4free 3456", "Token limit (500,000 per day) exceeded. Used: 508,311 tokens."),
  ],
  "unknown model": [
    row(400, "Azure", "BerriAI/litellm 13419", { message: "The requested model '-' with deployment name - does not exist.", code: "model_not_found" }),
    row(404, "Ollama", "netease-youdao/QAnything 555", 'model "ollama" not found, try pulling it first'),
    row(400, "OpenAI", "nicepkg/aide 28", "invalid model ID"),
    row(400, "OpenRouter", "maxnowack/anthropic-proxy 4", "google/gemini-2.0-pro-exp-02-05:free is not a valid model ID"),
  ],
  "unknown path": [
    row(200, "LM Studio", "lmstudio-ai/lmstudio-bug-tracker 618", "Unexpected endpoint or method. (POST /chat/completions)", { quirks: ["no_responses"] }),
  ],
  "bad request": [
    row(200, "OpenRouter", "pydantic/pydantic-ai, recorded", { code: 400, message: "Token limit reached" }),
  ],
};

// biome-ignore format: a row for each message
export const ASKED_CHANGES = {
  use_responses: [
    row(404, "OpenAI", "n8n-io/n8n 18352", "This model is only supported in v1/responses and not in v1/chat/completions."),
    row(404, "OpenAI", "micz/ThunderAI 570", "This is not a chat model and thus not supported in the v1/chat/completions endpoint."),
    row(400, "Azure", "vanna-ai/vanna 967", "The chatCompletion operation does not work with the specified model, gpt-5-codex."),
    row(400, "Copilot", "ericc-ch/copilot-api 208", 'model "gpt-5.4" is not accessible via the /chat/completions endpoint'),
  ],
  no_responses: [
    row(400, "Copilot", "decolua/9router 1062", "model gemini-3.1-pro-preview does not support Responses API."),
    row(500, "new-api", "QuantumNous/new-api 4535", { message: "not implemented", code: "convert_request_failed" }),
  ],
  no_stream_options: [
    row(400, "Azure", "agno-agi/agno 1066", "Unknown parameter: 'stream_options'."),
    row(422, "Mistral", "openai/openai-agents-python 442", { message: { detail: [{ loc: ["body", "stream_options", "include_usage"], msg: "Extra inputs are not permitted" }] } }),
  ],
  no_reasoning: [
    row(400, "OpenAI", "GoogleChromeLabs/webmcp-tools 417", "Function tools with reasoning_effort are not supported for gpt-5.6-terra in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'."),
  ],
  no_encrypted: [
    row(400, "OpenAI", "pydantic/pydantic-ai 2865", { message: "Encrypted content is not supported with this model.", param: "include" }),
  ],
  always_echo: [
    row(400, "DeepSeek", "the-open-agent/openagent 2206", "The `reasoning_content` in the thinking mode must be passed back to the API."),
    row(400, "Kimi", "cloudwego/eino-ext 700", "thinking is enabled but reasoning_content is missing in assistant tool call message at index 2"),
  ],
  no_echo: [
    row(400, "OpenAI", "openai/codex 8128", { message: "The encrypted content gAAA...ng== could not be verified.", code: "invalid_encrypted_content" }),
    row(404, "OpenAI", "can1357/oh-my-pi 41", "Item with id 'rs_0496' not found. Items are not persisted when `store` is set to false."),
    row(400, "Cerebras", "Kilo-Org/kilocode 10375", "messages.2.assistant.reasoning_content: property 'messages.2.assistant.reasoning_content' is unsupported"),
    row(422, "Mistral", "charmbracelet/crush 1590", { detail: [{ msg: "Extra inputs are not permitted", loc: ["body", "messages", 2, "assistant", "reasoning_content"] }] }),
    row(400, "Anthropic", "RooCodeInc/Roo-Code 11429", "messages.1.reasoning_details: Extra inputs are not permitted"),
  ],
  allow_nulls: [
    row(400, "Groq", "vierisid/jarvis 199", { code: "tool_use_failed", message: "tool call validation failed: parameters for tool record_profile_facts did not match schema: errors: [/facts/0/raw_quote: expected string, but got null]" }),
  ],
  no_system: [
    row(400, "OpenAI", "tailcallhq/forgecode 1177", "Unsupported value: 'messages[0].role' does not support 'system' with this model."),
    row(400, "Gemini", "microsoft/vscode 258088", "Developer instruction is not enabled for models/gemma-3-27b-it"),
    row(400, "LM Studio", "Mintplex-Labs/anything-llm 2914", "Only user and assistant roles are supported!"),
    row(400, "vLLM", "vllm-project/vllm 2964", "System role not supported"),
    row(400, "vLLM", "infiniflow/ragflow 11021", "Conversation roles must alternate user/assistant/user/assistant/..."),
  ],
  no_tools: [
    row(400, "OpenAI", "sbintuitions/flexeval 242", "tools is not supported in this model."),
    row(404, "Azure", "langchain-ai/opengpts 166", "Unrecognized request argument supplied: tools"),
    row(405, "DeepInfra", "truefoundry/models 944", "Tool calling is not supported for model: mistralai/Mistral-Small-24B-Instruct-2501"),
    row(400, "DeepSeek", "spring-projects/spring-ai 2643", "deepseek-reasoner does not support Function Calling"),
    row(400, "Gemini", "agno-agi/agno 3505", "Function calling is not enabled for models/gemma-3-12b-it"),
    row(400, "Kimi", "Kilo-Org/cloud 3807", "Unsupported value: 'reasoning_effort' does not support 'none' with this model."),
    row(500, "llama.cpp", "defilantech/LLMKube 126", "tools param requires --jinja flag"),
    row(500, "llama.cpp", "QwenLM/Qwen 1298", "Unsupported param: tools"),
    row(400, "Mistral", "partITech/php-mistral 76", { detail: [{ loc: ["body", "tools"], msg: "Extra inputs are not permitted" }] }),
    row(400, "Ollama", "ollama/ollama 6027", "stablelm2:latest does not support tools"),
    row(404, "OpenRouter", "bobrware/bobrchat 60", "No endpoints found that support tool use."),
    row(400, "vLLM", "langchain4j/langchain4j 3475", '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
  ],
};

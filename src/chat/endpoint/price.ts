import type { Usage } from "../../events/events.js";
import { asAmount, asObject, type Json } from "../../system/json.js";
import type { Model } from "./model.js";
import type { ReplyBuilder } from "./reply/reply.js";

const XAI_UNITS_PER_DOLLAR = 1e10;
/** The price list has only the usual tier, which Anthropic calls standard, and Groq on_demand. */
const LISTED_TIERS = ["auto", "default", "standard", "on_demand"];

type Prices = typeof import("@pydantic/genai-prices") | undefined;

/** Loads the price list, unless the server is local: the list is large, and has no local prices. */
export const loadPrices = async ({ server }: Model): Promise<Prices> =>
  server.isLoopback ? undefined : import("@pydantic/genai-prices").catch(() => undefined);

export function listPrice(
  prices: Prices,
  { name, servedAs, serviceTier, server }: Model,
  input: number,
  output: number,
  read = 0,
  written = 0,
): number | undefined {
  if (serviceTier && !LISTED_TIERS.includes(serviceTier)) return undefined;
  const cacheRead = Math.min(read, input);
  const tokens = {
    input_tokens: input,
    output_tokens: output,
    cache_read_tokens: cacheRead,
    cache_write_tokens: Math.min(written, input - cacheRead),
  };
  // The provider must be named, or a model would get the price of one with the same name at another provider.
  const provider = server.isOpenAi ? { providerId: "openai" } : { providerApiUrl: server.label };
  const priceOf = (model: string) => {
    try {
      return prices?.calcPrice(tokens, model.replace(/^models\//, ""), provider)?.total_price;
    } catch {
      return undefined;
    }
  };
  // The name that the server reports comes first, because a deployment can have any name, even another model's.
  const servedPrice = servedAs ? priceOf(servedAs) : undefined;
  return servedPrice ?? priceOf(name);
}

/**
 * Returns what one request used: the server's own figures where it gave them, and otherwise estimates and list prices.
 */
export function usageOfReply(model: Model, reply: ReplyBuilder, prices: Prices): Usage {
  const counted = reply.hasUsage ? reply.usage : {};
  const inputTokens = reply.inputTokens ?? model.estimator.tokensIn(reply.requestSize);
  const output = asAmount(counted.completion_tokens);
  // Gemini and xAI count reasoning tokens only in the total.
  const restOfTotal = (asAmount(counted.total_tokens) ?? 0) - inputTokens;
  const outputTokens = Math.max(output ?? Math.ceil(reply.size * model.estimator.usualRate), restOfTotal);
  const { cached_tokens: read, cache_write_tokens: written } = asObject(counted.prompt_tokens_details);
  const costUsd =
    chargedCost(reply.usage) ??
    listPrice(prices, model, inputTokens, outputTokens, asAmount(read), asAmount(written)) ??
    null;
  const unpricedRequests = costUsd === null ? 1 : 0;
  return { requests: 1, inputTokens, outputTokens, estimated: output === undefined, costUsd, unpricedRequests };
}

function chargedCost(usage: Json): number | undefined {
  const byXai = asAmount(usage.cost_in_usd_ticks);
  if (byXai !== undefined) return byXai / XAI_UNITS_PER_DOLLAR;
  const byPerplexity = asAmount(asObject(usage.cost).total_cost);
  if (byPerplexity !== undefined) return byPerplexity;
  const byOpenRouter = asAmount(usage.cost);
  if (byOpenRouter === undefined || !usage.is_byok) return byOpenRouter;
  // With the user's own provider key, `cost` is only OpenRouter's fee.
  return byOpenRouter + (asAmount(asObject(usage.cost_details).upstream_inference_cost) ?? 0);
}

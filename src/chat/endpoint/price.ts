import { asAmount, asObject, type Json } from "../../system/json.js";
import type { Usage } from "../events.js";
import type { Model } from "./model.js";
import type { ReplyBuilder } from "./reply.js";

type Prices = typeof import("@pydantic/genai-prices") | undefined;

/** The price list is large, and has nothing to say about a local server. */
export const loadPrices = async ({ server }: Model): Promise<Prices> =>
  server.isLoopback ? undefined : import("@pydantic/genai-prices").catch(() => undefined);

export function listPrice(
  prices: Prices,
  { name, servedAs, server }: Model,
  input: number,
  output: number,
  read = 0,
  written = 0,
) {
  const cacheRead = Math.min(read, input);
  const cache = { cache_read_tokens: cacheRead, cache_write_tokens: Math.min(written, input - cacheRead) };
  const priceOf = (model: string) => {
    try {
      // Without the URL, a model would get the price of its namesake at another provider.
      const where = { providerApiUrl: server.label };
      return prices?.calcPrice(
        { input_tokens: input, output_tokens: output, ...cache },
        model.replace(/^models\//, ""),
        where,
      )?.total_price;
    } catch {
      return undefined;
    }
  };
  // A deployment can have any name, even another model's.
  return (servedAs ? priceOf(servedAs) : undefined) ?? priceOf(name);
}

/** What one request used: the server's own figures where it gave them, else estimates and list prices. */
export function usageOfReply(model: Model, reply: ReplyBuilder, prices: Prices): Usage {
  const { usage } = reply;
  // No prompt is zero tokens long: some servers send zeros when they do not count.
  const input = asAmount(usage.prompt_tokens) || undefined;
  const output = input && asAmount(usage.completion_tokens);
  const inputTokens = input ?? model.gauge.tokensIn(reply.requestSize);
  // Gemini counts thinking in the total only.
  const unlisted = input ? (asAmount(usage.total_tokens) ?? 0) - input : 0;
  const outputTokens = Math.max(output ?? model.gauge.tokensIn(reply.size), unlisted);
  const { cached_tokens: read, cache_write_tokens: written } = asObject(usage.prompt_tokens_details);
  const costUsd =
    chargedCost(usage) ??
    listPrice(prices, model, inputTokens, outputTokens, asAmount(read), asAmount(written)) ??
    null;
  const unpricedRequests = costUsd === null ? 1 : 0;
  return { requests: 1, inputTokens, outputTokens, estimated: output === undefined, costUsd, unpricedRequests };
}

// With the user's own provider key, OpenRouter's `cost` is only its fee.
function chargedCost(usage: Json): number | undefined {
  const cost = asAmount(usage.cost);
  const upstream = usage.is_byok ? asAmount(asObject(usage.cost_details).upstream_inference_cost) : 0;
  return cost === undefined ? undefined : cost + (upstream ?? 0);
}

import type { Usage } from "../events/events.js";
import type { Wording } from "./en.js";

const tokens = (w: Wording, { estimated, inputTokens, outputTokens }: Usage) =>
  (estimated ? w.estimatedTokens : w.tokens)(inputTokens + outputTokens);

function cost(w: Wording, { costUsd, unpricedRequests }: Usage): string | undefined {
  if (costUsd === null) return undefined;
  return unpricedRequests ? w.atLeast(w.usd(costUsd)) : w.usd(costUsd);
}

export const describeTotals = (w: Wording, usage: Usage): string =>
  [tokens(w, usage), usage.requests > 0 && cost(w, usage)].filter(Boolean).join(w.punctuation.comma);

export function describeTurn(w: Wording, usage: Usage, seconds: number): string {
  if (usage.requests === 0) return "";
  const counts = `${tokens(w, usage)}${w.punctuation.colon}${w.inAndOut(usage.inputTokens, usage.outputTokens)}`;
  return [counts, cost(w, usage), w.seconds(seconds)].filter(Boolean).join(" · ");
}

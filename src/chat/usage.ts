import type { Usage } from "./events.js";

export const NO_USAGE: Usage = Object.freeze({
  requests: 0,
  inputTokens: 0,
  outputTokens: 0,
  estimated: false,
  costUsd: null,
  unpricedRequests: 0,
});

export const addUsage = (a: Usage, b: Usage): Usage => ({
  requests: a.requests + b.requests,
  inputTokens: a.inputTokens + b.inputTokens,
  outputTokens: a.outputTokens + b.outputTokens,
  estimated: a.estimated || b.estimated,
  costUsd: a.costUsd === null && b.costUsd === null ? null : (a.costUsd ?? 0) + (b.costUsd ?? 0),
  unpricedRequests: a.unpricedRequests + b.unpricedRequests,
});

export const totalTokens = (usage: Usage): number => usage.inputTokens + usage.outputTokens;

export const formatCount = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");

/** Cents, or two significant digits below ten cents, so that a small cost never reads as zero. */
export function formatUsd(usd: number): string {
  const digits = usd > 0 ? Math.min(12, Math.max(2, 1 - Math.floor(Math.log10(usd)))) : 2;
  return `$${usd.toFixed(digits).replace(/(\.\d\d+?)0+$/, "$1")}`;
}

const formatCost = ({ costUsd, unpricedRequests }: Usage) =>
  costUsd === null ? undefined : `${unpricedRequests ? "at least " : ""}${formatUsd(costUsd)}`;

const formatTokens = (usage: Usage, counts: string) => (usage.estimated ? `~${counts} (estimated)` : counts);

export function formatTotals(usage: Usage): string {
  const tokens = formatTokens(usage, `${formatCount(totalTokens(usage))} tokens`);
  return usage.requests ? `${tokens}, ${formatCost(usage) ?? "cost unknown"}` : tokens;
}

export function formatTurnUsage(usage: Usage, seconds: number): string {
  if (usage.requests === 0) return "";
  const counts = `${formatCount(usage.inputTokens)} in, ${formatCount(usage.outputTokens)} out`;
  const tokens = formatTokens(usage, `${formatCount(totalTokens(usage))} tokens`);
  return [`${tokens}: ${counts}`, formatCost(usage), `${seconds.toFixed(1)}s`].filter(Boolean).join(" · ");
}

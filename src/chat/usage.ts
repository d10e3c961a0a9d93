import type { Usage } from "../events/events.js";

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

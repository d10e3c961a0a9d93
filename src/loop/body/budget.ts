import { addUsage, NO_USAGE, totalTokens } from "../../chat/usage.js";
import type { Usage } from "../../events/events.js";
import type { Budget, Ending, Estimate } from "../../events/facts.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { isWatch } from "../parse/spec.js";

/** The size of a request in bytes, and its estimated size in tokens. */
export interface RequestSize {
  bytes: number;
  tokens: number;
}

type ListPrice = (input: number, output: number) => number | undefined;

/** Adds up what a loop spends, and forecasts whether one more request would cross its budget. */
export class BudgetMeter {
  usage = NO_USAGE;
  /**
   * Called before a request with its expected cost, and afterwards with no cost, so that --state can count it after a
   * crash.
   */
  onRequest?: (expected: Usage) => void;
  /** How many tokens the reply to the request that was last checked may have. */
  replyLimit = Infinity;
  private last?: { bytes: number; usage: Usage };
  private longestOutput = 0;
  private pricedTokens = 0;
  /** The mean number of input tokens per request before a restart. */
  private restoredMeanInput = 0;

  constructor(private readonly budget: Budget | undefined) {}

  add(usage: Usage, bytes: number): void {
    this.usage = addUsage(this.usage, usage);
    this.last = { bytes, usage };
    this.longestOutput = Math.max(this.longestOutput, usage.outputTokens);
    if (usage.costUsd !== null) this.pricedTokens += totalTokens(usage);
    this.onRequest?.(NO_USAGE);
  }

  /** Restores what was spent before a restart. */
  restore(usage: Usage): void {
    const pricedShare = 1 - usage.unpricedRequests / (usage.requests || 1);
    this.usage = usage;
    this.longestOutput = Math.ceil(usage.outputTokens / (usage.requests || 1));
    this.restoredMeanInput = usage.inputTokens / (usage.requests || 1);
    this.pricedTokens = pricedShare * totalTokens(usage);
  }

  /** Returns the limit that a request would cross, if any. `listPrice` gives the price library's figure. */
  checkRequest(size: RequestSize, listPrice: ListPrice) {
    const { last } = this;
    const wasCounted = last !== undefined && !last.usage.estimated;
    const scaled = wasCounted ? (last.usage.inputTokens * size.bytes) / last.bytes : 0;
    const input = Math.ceil(scaled || Math.max(size.tokens, last ? 0 : this.restoredMeanInput));
    const listed = listPrice(input, this.longestOutput);
    const limit = this.limitCrossedBy(input + this.longestOutput, listed);
    this.replyLimit = this.tokensLeftAfter(input, listPrice);
    if (!limit) this.onRequest?.(this.expectedUsage(input, listed));
    return limit;
  }

  private tokensLeftAfter(input: number, listPrice: ListPrice): number {
    const { budget, usage, perToken } = this;
    if (!budget) return Infinity;
    if ("tokens" in budget) return budget.tokens - totalTokens(usage) - input;
    const inputCost = listPrice(input, 0) ?? perToken * input;
    const costWithOneToken = listPrice(input, 1) ?? inputCost + perToken;
    const dollarsLeft = budget.usd - perToken * totalTokens(usage) - inputCost;
    return costWithOneToken > inputCost ? Math.floor(dollarsLeft / (costWithOneToken - inputCost)) : Infinity;
  }

  /** Requests that came without a price are assumed to cost as much per token as the others. */
  private get perToken(): number {
    return (this.usage.costUsd ?? 0) / (this.pricedTokens || 1);
  }

  private expectedUsage(inputTokens: number, listed: number | undefined): Usage {
    const { longestOutput: outputTokens } = this;
    const price = { costUsd: listed ?? null, unpricedRequests: listed === undefined ? 1 : 0 };
    return { requests: 1, inputTokens, outputTokens, estimated: true, ...price };
  }

  /**
   * Returns the limit that `tokens` more would cross. It is also called after a tick, so that a loop does not sleep
   * only to stop.
   */
  limitCrossedBy(tokens: number, listed = 0): Ending | undefined {
    const { budget, usage, perToken } = this;
    if (!budget) return undefined;
    const crossed: Ending = { kind: "budget", budget };
    if ("tokens" in budget) return totalTokens(usage) + tokens > budget.tokens ? crossed : undefined;
    if (usage.requests > 0 && usage.costUsd === null && !listed) return { kind: "unpriced" };
    const expected = perToken * totalTokens(usage) + Math.max(perToken * tokens, listed);
    return expected > budget.usd * (1 + 1e-9) ? crossed : undefined;
  }
}

/**
 * Estimates a loop's total from its first answer. Under `--context chat`, each request is `growth` tokens longer than
 * the last.
 */
export function estimateOf(config: LoopConfig, completed: number, usage: Usage, growth = 0): Estimate | undefined {
  const { forMs, intervalMs, minTicks } = config;
  const byTime = forMs && intervalMs && Math.max(minTicks, Math.ceil(forMs / intervalMs));
  const byCap = Math.ceil((config.maxModelCalls ?? Infinity) / usage.requests);
  const runs = Math.min(config.count ?? Infinity, byCap, byTime || Infinity);
  // A watch's spending depends on how often its output changes, so without --count there is nothing to estimate.
  const watches = isWatch(config);
  if (runs <= completed || (watches && !config.count)) return undefined;
  const each = totalTokens(usage);
  const amount = (tokens: number) => ({ tokens, usd: usage.costUsd === null ? null : (usage.costUsd * tokens) / each });
  const carriedAlong = (usage.requests * growth * runs * (runs - 1)) / 2;
  const isUpperBound = watches || config.slowestMs !== undefined || (config.cron !== undefined && !config.count);
  const whole = { ...amount(runs * each + carriedAlong), runs, isUpperBound, grows: growth > 0 };
  return { each: amount(each), whole: runs < Infinity ? whole : undefined, cap: config.budget };
}

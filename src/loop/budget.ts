import type { Usage } from "../chat/events.js";
import { addUsage, formatCount, formatUsd, NO_USAGE, totalTokens } from "../chat/usage.js";
import type { Ending } from "./loop.js";
import type { Budget } from "./parse/spec.js";

export const formatBudget = (budget: Budget): string =>
  "usd" in budget ? formatUsd(budget.usd) : `${formatCount(budget.tokens)} tokens`;

/** The size of a request: in bytes, and in tokens as estimated before it was sent. */
export interface RequestSize {
  bytes: number;
  tokens: number;
}

/** Adds up what a loop spends, and forecasts whether one more request would cross its budget. */
export class Meter {
  usage = NO_USAGE;
  private last?: { bytes: number; usage: Usage };
  private longestOutput = 0;
  private pricedTokens = 0;

  constructor(private readonly budget: Budget | undefined) {}

  add(usage: Usage, bytes: number): void {
    this.usage = addUsage(this.usage, usage);
    this.last = { bytes, usage };
    this.longestOutput = Math.max(this.longestOutput, usage.outputTokens);
    if (usage.costUsd !== null) this.pricedTokens += totalTokens(usage);
  }

  /** Before a request. `listPrice` gives the price library's figure, if it has one. */
  refuseRequest(size: RequestSize, listPrice: (input: number, output: number) => number | undefined) {
    const { last } = this;
    const scaled = last && !last.usage.estimated && (last.usage.inputTokens * size.bytes) / last.bytes;
    const input = Math.ceil(scaled || size.tokens);
    return this.refuse(input + this.longestOutput, listPrice(input, this.longestOutput));
  }

  /** Also asked after an iteration, so that the loop does not sleep a whole interval only to stop. */
  refuse(tokens: number, listed = 0): Ending | undefined {
    const { budget, usage } = this;
    if (!budget) return undefined;
    const crossed: Ending = {
      reason: "budget",
      detail: `the next request would cross the budget of ${formatBudget(budget)}`,
    };
    if ("tokens" in budget) return totalTokens(usage) + tokens > budget.tokens ? crossed : undefined;
    if (usage.requests > 0 && usage.costUsd === null && !listed) {
      const detail = "the budget is in dollars, but this model has no known price; give it in tokens, like 50k";
      return { reason: "budget", detail, cause: "budget" };
    }
    // Requests that came without a price are taken to cost what the others did.
    const perToken = (usage.costUsd ?? 0) / (this.pricedTokens || 1);
    const expected = perToken * totalTokens(usage) + Math.max(perToken * tokens, listed);
    return expected > budget.usd * (1 + 1e-9) ? crossed : undefined;
  }
}

import type { Ending } from "../../../events/facts.js";
import type { Tick } from "../../base/tick.js";
import { observes } from "../../parse/spec.js";
import type { Loop } from "../loop.js";
import { outOfTimeAfter } from "./deadline.js";

/** Returns the first limit that the loop has reached, other than its count. */
export function otherLimit(loop: Loop, tick: Tick): Ending | undefined {
  const spent = loop.plan.outlastsBudget ? undefined : spendingLimit(loop, tick.nextTickTokens);
  return tick.ending ?? outOfTimeAfter(loop, tick) ?? spent ?? loop.health.reasonToPause(tick);
}

/** Returns the cap on model calls or the budget, if one more request of `tokens` would cross it. */
export const spendingLimit = (loop: Loop, tokens = 0): Ending | undefined =>
  modelCapReached(loop) ?? loop.meter.limitCrossedBy(tokens);

/**
 * A cap can be reached before a tick only after a restart, when the last allowed call was cut off. The last tick of a
 * --count gets one more try.
 */
export function capReachedBeforeTick(loop: Loop): Ending | undefined {
  const { plan, persistence, progress, count = Infinity } = loop;
  if (!observes(plan.config) && persistence && progress.modelRuns > count) return { kind: "count" };
  return plan.outlastsBudget ? undefined : modelCapReached(loop);
}

/**
 * Returns what is left of a Retry-After or a back-off. This wait delays requests, but never looks. A loop that is about
 * to end does not back off.
 */
export function retryWaitMsOf({ body, plan, health, ctx, now }: Loop): number {
  if (!body.callsModel) return 0;
  const backOffMs = plan.observer.isEnding ? 0 : health.retryAt - now;
  return Math.max(backOffMs, ctx.session.endpoint.retryAfterLeftMs());
}

/** The cap on model calls is checked only between turns, so a turn that has begun may finish. */
function modelCapReached({ meter, plan }: Loop): Ending | undefined {
  const { maxModelCalls: calls = Infinity, forMs } = plan.config;
  if (meter.usage.requests < calls) return undefined;
  return { kind: "model_cap", calls, cutShortMs: plan.outlastsBudget ? undefined : forMs };
}

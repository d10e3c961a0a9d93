import type { Ending } from "../../events/facts.js";
import type { Loop } from "../loop.js";
import type { Tick } from "../tick.js";
import { outOfTimeAfter } from "./deadline.js";

const MAX_FAILURES_IN_A_ROW = 3;

/** Returns the first limit that the loop has reached, other than its count. */
export function otherLimit(loop: Loop, tick: Tick): Ending | undefined {
  const { failurePolicy } = loop;
  const spent = failurePolicy?.canRunWithoutModel ? undefined : spendingLimit(loop, tick.nextTickTokens);
  const failures = failurePolicy ? undefined : failing(loop, tick);
  return tick.ending ?? outOfTimeAfter(loop, tick) ?? spent ?? failures;
}

/** Returns the cap on model calls or the budget, if one more request of `tokens` would cross it. */
export const spendingLimit = (loop: Loop, tokens = 0): Ending | undefined =>
  modelCapReached(loop) ?? loop.meter.limitCrossedBy(tokens);

/**
 * A cap can be reached before a tick only after a restart, when the last allowed call was cut off. The last tick of a
 * --count gets one more try.
 */
export function capReachedBeforeTick(loop: Loop): Ending | undefined {
  const { looksWhileWaiting } = loop.plan;
  if (!looksWhileWaiting && loop.persistence && loop.progress.modelRuns > (loop.count ?? Infinity))
    return { kind: "count" };
  return loop.failurePolicy?.canRunWithoutModel ? undefined : modelCapReached(loop);
}

/** Returns what is left of a Retry-After or a back-off. This wait delays requests, but never looks. */
export function retryWaitMsOf({ plan, failurePolicy, ctx }: Loop): number {
  if (!plan.body.callsModel || failurePolicy?.canRunWithoutModel) return 0;
  return failurePolicy ? failurePolicy.waitMs : ctx.session.endpoint.retryAfterLeftMs();
}

function modelCapReached({ progress, plan, failurePolicy }: Loop): Ending | undefined {
  const { maxModelRuns = Infinity, forMs } = plan.config;
  if (progress.modelRuns < maxModelRuns) return undefined;
  return {
    kind: "model_cap",
    calls: progress.modelRuns,
    cutShortMs: failurePolicy?.canRunWithoutModel ? undefined : forMs,
  };
}

function failing({ progress }: Loop, { outcome }: Tick): Ending | undefined {
  if (outcome.status !== "failed") return undefined;
  const { cause } = outcome;
  if (cause === "auth" || cause === "quota" || cause === "no_model") return { kind: "hopeless", cause };
  const times = progress.streak.looks + progress.streak.runs;
  return times >= MAX_FAILURES_IN_A_ROW ? { kind: "failing", times } : undefined;
}

import type { Ending } from "../../events/facts.js";
import type { Loop } from "../loop.js";
import type { Tick } from "../tick.js";
import { outOfTimeAfter } from "./deadline.js";

const MAX_FAILURES_IN_A_ROW = 3;

/** The limits other than the count, in order of rank. */
export function otherLimit(loop: Loop, tick: Tick): Ending | undefined {
  const { failurePolicy } = loop;
  const spent = failurePolicy?.canRunWithoutModel ? undefined : spendingLimit(loop, tick.nextTickTokens);
  const failures = failurePolicy ? undefined : failing(loop, tick);
  return tick.ending ?? outOfTimeAfter(loop, tick) ?? spent ?? failures;
}

/** The cap of calls or the budget, if one more request of `tokens` would cross it. */
export const spendingLimit = (loop: Loop, tokens = 0): Ending | undefined =>
  modelCapReached(loop) ?? loop.meter.limitCrossedBy(tokens);

/** Only after a restart, if the last call that it was allowed was cut off. A last tick gets one more try. */
export function capReachedBeforeTick(loop: Loop): Ending | undefined {
  const { config, looksWhileWaiting } = loop.plan;
  if (!looksWhileWaiting && loop.persistence && loop.progress.modelRuns > (config.count ?? Infinity))
    return { kind: "count" };
  return loop.failurePolicy?.canRunWithoutModel ? undefined : modelCapReached(loop);
}

/** What is left of a Retry-After or a back-off. It holds requests, never the looking. */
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

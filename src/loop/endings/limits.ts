import type { Ending } from "../../events/facts.js";
import type { Loop } from "../loop.js";
import type { Tick } from "../tick.js";
import { outOfTimeAfter } from "./deadline.js";

const MOST_FAILURES_IN_A_ROW = 3;

/** The limits other than the count, in order of rank. */
export function otherLimit(loop: Loop, tick: Tick): Ending | undefined {
  const { keeper } = loop;
  const spent = keeper?.standsIn ? undefined : spendingLimit(loop, tick.nextTickTokens);
  const failures = keeper ? undefined : failing(loop, tick);
  return tick.ending ?? outOfTimeAfter(loop, tick) ?? spent ?? failures;
}

/** The cap of calls or the budget, if one more request of `tokens` would cross it. */
export const spendingLimit = (loop: Loop, tokens = 0): Ending | undefined =>
  modelCapReached(loop) ?? loop.meter.refuse(tokens);

/** Only after a restart, if the last call that it was allowed was cut off. A last tick gets one more try. */
export function capOnWaking(loop: Loop): Ending | undefined {
  const { config, looksWhileHeld } = loop.plan;
  if (!looksWhileHeld && loop.memory && loop.progress.modelRuns > (config.count ?? Infinity)) return { kind: "count" };
  return loop.keeper?.standsIn ? undefined : modelCapReached(loop);
}

/** What is left of a Retry-After or a back-off. It holds requests, never the looking. */
export function holdMsOf({ plan, keeper, ctx }: Loop): number {
  if (!plan.body.callsModel || keeper?.standsIn) return 0;
  return keeper ? keeper.waitMs : ctx.session.endpoint.retryAfterLeftMs();
}

function modelCapReached({ progress, plan, keeper }: Loop): Ending | undefined {
  const { maxModelRuns = Infinity, forMs } = plan.config;
  if (progress.modelRuns < maxModelRuns) return undefined;
  return { kind: "model_cap", calls: progress.modelRuns, cutShortMs: keeper?.standsIn ? undefined : forMs };
}

function failing({ progress }: Loop, { outcome }: Tick): Ending | undefined {
  if (outcome.status !== "failed") return undefined;
  const { cause } = outcome;
  if (cause === "auth" || cause === "quota" || cause === "no_model") return { kind: "hopeless", cause };
  const times = progress.streak.looks + progress.streak.runs;
  return times >= MOST_FAILURES_IN_A_ROW ? { kind: "failing", times } : undefined;
}

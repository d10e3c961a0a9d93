import { formatDuration } from "../system/duration.js";
import { asObject } from "../system/json.js";
import type { Tick } from "./iteration.js";
import type { Ending, Loop } from "./loop.js";

const MOST_FAILURES_IN_A_ROW = 3;
const WILL_NOT_PASS: Record<string, string> = {
  auth: "the API key was refused",
  quota: "the quota is spent",
  no_model: "no model is connected",
};

/** The first reason that holds wins, so a loop with nothing more to come never pauses. */
export const reasonToStop = (loop: Loop, tick: Tick, signal: AbortSignal): Ending | undefined =>
  conditionHeld(tick, signal) ??
  interruption(signal) ??
  countReached(loop) ??
  outOfTime(loop) ??
  modelCapReached(loop) ??
  budgetSpent(loop, tick) ??
  failing(loop, tick) ??
  (loop.pauseWanted ? { reason: "paused" } : undefined);

export function interruption({ aborted, reason }: AbortSignal): Ending | undefined {
  if (!aborted) return undefined;
  return asObject(reason).reason ? (reason as Ending) : { reason: "cancelled" };
}

export function outOfTime(loop: Loop): Ending | undefined {
  const { plan, schedule, completed } = loop;
  // However short --for is, the first tick of an interval is in time.
  const now = completed === 0 && plan.intervalMs ? 0 : schedule.clock.elapsed();
  const next = Math.max(loop.nextTickAt(), now);
  const isOver =
    next === Infinity ? !schedule.awaitTrigger : next >= (plan.forMs ?? Infinity) && completed >= plan.leastTicks;
  return isOver ? timeIsUp(loop) : undefined;
}

export const timeIsUp = ({ plan: { forMs } }: Loop): Ending => ({
  reason: "time",
  detail: forMs ? `its time (${formatDuration(forMs)}) is up` : "its schedule has ended",
});

// It holds even if the budget forbade a last comment. Only the user's own stop outranks it.
function conditionHeld({ condition }: Tick, signal: AbortSignal): Ending | undefined {
  const isByUser = ["cancelled", "stopped"].includes(interruption(signal)?.reason ?? "");
  return condition && !isByUser ? { reason: "condition", detail: condition } : undefined;
}

const countReached = ({ completed, plan }: Loop): Ending | undefined =>
  completed >= (plan.count ?? Infinity) ? { reason: "count" } : undefined;

const modelCapReached = ({ modelRuns, plan }: Loop): Ending | undefined =>
  modelRuns >= (plan.mostModelRuns ?? Infinity)
    ? { reason: "model_cap", detail: `it reached the cap of ${modelRuns} model calls (--budget lifts it)` }
    : undefined;

// A watching loop goes on for free until it needs a request, since its condition may still come to hold.
const budgetSpent = ({ meter, plan }: Loop, { firstRequestTokens = 0 }: Tick): Ending | undefined =>
  meter.refuse(plan.watch.length > 0 ? 0 : firstRequestTokens);

function failing({ failureStreak }: Loop, { outcome }: Tick): Ending | undefined {
  if (outcome.status !== "failed") return undefined;
  const hopeless = WILL_NOT_PASS[outcome.cause];
  if (hopeless) return { reason: "paused", cause: "paused", detail: `because ${hopeless}` };
  if (failureStreak < MOST_FAILURES_IN_A_ROW) return undefined;
  return { reason: "paused", cause: "paused", detail: `after ${failureStreak} consecutive failures` };
}

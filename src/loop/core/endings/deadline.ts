import type { Ending } from "../../../events/facts.js";
import { MINUTE, SECOND } from "../../../system/time/duration.js";
import type { Tick } from "../../base/tick.js";
import { hasCondition } from "../../parse/spec.js";
import type { Loop } from "../loop.js";

// The rules of --for.

const GRACE_MS = 5 * SECOND;
/** The last look of a machine that has slept past the deadline gets longer, as its network may still be waking. */
const LAST_LOOK_MS = MINUTE;

/** Returns the time at which --for ends the loop, on the schedule's clock. */
export function deadlineOf({ plan, progress }: Loop): number {
  const { minTicks, forMs = Infinity } = plan.config;
  return progress.completed >= minTicks ? forMs : Infinity;
}

/**
 * Returns how long a tick that begins now may run. Whoever waits for a condition has given --for as a deadline, while
 * any other loop lets its last tick finish.
 */
export function msUntilCutOff({ plan: { spec }, now }: Loop): number {
  if (spec.forMs === undefined || !hasCondition(spec)) return Infinity;
  const leftMs = spec.forMs + GRACE_MS - now;
  return leftMs > 0 ? Math.max(leftMs, GRACE_MS) : LAST_LOOK_MS;
}

/** Returns the time until the next tick or the deadline, whichever is first. */
export function msUntilDue(loop: Loop): number {
  if (outOfTime(loop)) return 0;
  return Math.min(loop.dueAt, deadlineOf(loop)) - loop.now;
}

export function outOfTimeBeforeTick(loop: Loop): Ending | undefined {
  const { schedule, needsFinalLook } = loop.plan;
  const needsOneMoreLook = needsFinalLook && schedule.hasTickDueBy(deadlineOf(loop));
  return needsOneMoreLook ? undefined : outOfTime(loop);
}

export function outOfTimeAfter(loop: Loop, tick: Tick): Ending | undefined {
  const needsOneMoreLook = loop.plan.needsFinalLook && tick.wasSuspended;
  return needsOneMoreLook ? undefined : outOfTime(loop);
}

/** Ends the loop if no tick can come before the deadline, so that it does not sleep only to stop. */
function outOfTime(loop: Loop): Ending | undefined {
  const { config, schedule } = loop.plan;
  // The first tick always runs if it is due at once, however short --for is.
  if (loop.progress.completed === 0 && schedule.startsAtOnce) return undefined;
  return schedule.soonestTickAt() >= deadlineOf(loop) ? { kind: "time", forMs: config.forMs } : undefined;
}

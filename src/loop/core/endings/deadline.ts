import type { Ending } from "../../../events/facts.js";
import type { Tick } from "../../base/tick.js";
import type { Loop } from "../loop.js";

// The rules of --for.

/** Returns the time at which --for ends the loop, on the schedule's clock. */
export function deadlineOf({ plan, progress }: Loop): number {
  const { minTicks, forMs = Infinity } = plan.config;
  return progress.completed >= minTicks ? forMs : Infinity;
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

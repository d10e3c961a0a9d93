import type { Ending } from "../../events/facts.js";
import type { Loop } from "../loop.js";
import type { Tick } from "../tick.js";
import { outOfTimeBeforeTick } from "./deadline.js";
import { capReachedBeforeTick, retryWaitMsOf } from "./limits.js";

// The reasons to stop, in order of rank: the first that holds wins.

/** On waking. */
export function reasonNotToRun(loop: Loop): Ending | undefined {
  const limit = outOfTimeBeforeTick(loop) ?? capReachedBeforeTick(loop);
  const verdict = loop.plan.observer.reasonToEnd({ limit });
  return loop.interruption ?? verdict ?? limit;
}

/** After a tick. A pause comes last, so that a loop with nothing more to come never pauses. */
export function reasonToStop(loop: Loop, tick: Tick, limit: Ending | undefined): Ending | undefined {
  const verdict = loop.plan.observer.reasonToEnd({ limit, tick, isWaitingForRetry: retryWaitMsOf(loop) > 0 });
  return loop.abortReason ?? verdict ?? limit ?? loop.interruption;
}

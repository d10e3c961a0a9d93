import type { Ending } from "../../../events/facts.js";
import type { Tick } from "../../base/tick.js";
import { MAX_FAILURES_IN_A_ROW } from "../health.js";
import type { Loop } from "../loop.js";
import { outOfTimeBeforeTick } from "./deadline.js";
import { capReachedBeforeTick, retryWaitMsOf } from "./limits.js";

// The reasons why a loop stops. In each function, the first one that applies wins.

/** Returns the reason to stop before a tick runs, if there is one. */
export function reasonNotToRun(loop: Loop): Ending | undefined {
  const limit = outOfTimeBeforeTick(loop) ?? capReachedBeforeTick(loop);
  const verdict = loop.plan.observer.reasonToEnd({ limit });
  return loop.interruption ?? verdict ?? limit;
}

/** Returns the reason to stop after a tick. A pause comes last, so that a loop with nothing left to do ends instead. */
export function reasonToStop(loop: Loop, tick: Tick, limit: Ending | undefined): Ending | undefined {
  const isWaitingForRetry = retryWaitMsOf(loop) > 0;
  const keepsFailing = loop.health.counts.runs >= MAX_FAILURES_IN_A_ROW;
  const verdict = loop.plan.observer.reasonToEnd({ limit, tick, isWaitingForRetry, keepsFailing });
  return loop.abortReason ?? verdict ?? limit ?? loop.interruption;
}

import { done } from "../../../chat/context.js";
import type { Outcome } from "../../../events/events.js";
import type { Ending, Verdict } from "../../../events/facts.js";
import { isCutShort } from "../../../messages/loop.js";
import type { FailureCause } from "../../../system/failure.js";
import { END_REASONS, isByUser, isLimitReached } from "../../base/reasons.js";
import { hasGoal } from "../../parse/spec.js";
import type { Loop } from "../loop.js";

export const isUnmet = ({ plan }: Loop, ending: Ending): boolean => isLimitReached(ending) && hasGoal(plan.config);

/** Returns the outcome of the line that ran the loop. */
export function outcomeOf(loop: Loop, ending: Ending, summary: string): Outcome {
  const { completed, lastOutcome, lastAnswer } = loop.progress;
  const failed = (cause: FailureCause): Outcome => ({ status: "failed", cause, error: summary });
  const { cause } = END_REASONS[ending.kind];
  if (cause) return failed(cause);
  if (ending.kind === "cancelled") return { status: "cancelled" };
  if (ending.kind === "exited" && ending.exitCode !== 0) return failed("exited");
  if (!isLimitReached(ending)) return done(lastAnswer?.text);
  if (isUnmet(loop, ending)) return failed("unmet");
  if (completed > 0) return loop.health.openFailure ?? lastOutcome;
  if (ending.kind === "budget") return failed("budget");
  return loop.plan.observer.hasSeenAll ? lastOutcome : failed("timeout");
}

export function verdictOf(loop: Loop, ending: Ending): Verdict {
  if (isByUser(ending)) return "stopped";
  if (isUnmet(loop, ending)) return "unmet";
  if (isLimitReached(ending) && loop.plan.observer.outages?.current) return "failed";
  const outcome = outcomeOf(loop, ending, "");
  if (outcome.status !== "done" || outcome.exitCode || outcome.isCut) return "failed";
  return isCutShort(ending) ? "cut_short" : "succeeded";
}

import { addUsage } from "../../chat/usage.js";
import type { Condition } from "../../events/facts.js";
import type { LoopConfig } from "../../events/loop-config.js";
import type { Wording } from "../../messages/en.js";
import { formatMinute } from "../../system/time/duration.js";
import type { Plan } from "../core/plan.js";
import { conditionsOf } from "../parse/spec.js";
import type { Missed } from "../schedule/schedule.js";
import type { SavedRun, SavedState } from "./format.js";

export const ticksOf = ({ tally }: Pick<SavedRun, "tally">): number => tally.ran + tally.failed + tally.skipped;

/**
 * Returns what the loop has used of its limits, or undefined if they start afresh: it had ended, or a new line leaves
 * nothing of them.
 */
export function runToResume({ run, line }: SavedState, config: LoopConfig): SavedRun | undefined {
  if (run.ending) return undefined;
  const { count = Infinity, forMs = Infinity, minTicks } = config;
  const ticks = ticksOf(run);
  const isOutOfTime = run.elapsedMs >= forMs && ticks >= minTicks;
  if (ticks >= count || (isOutOfTime && line !== config.line)) return undefined;
  if (!run.inFlight) return run;

  // The tick that was cut off counts as failed. The last tick of a --count is retried instead, or the loop would end
  // without its answer.
  const failed = run.tally.failed + (ticks + 1 < count ? 1 : 0);
  const modelRuns = run.modelRuns + 1;
  return { ...run, tally: { ...run.tally, failed }, modelRuns, usage: addUsage(run.usage, run.inFlight) };
}

/** Returns the condition that was met before a restart, if it still ends the loop. */
export function conditionToResume({ journal, conditions, run }: SavedState, config: LoopConfig): Condition | undefined {
  const condition = conditions === conditionsOf(config) ? journal?.condition : undefined;
  if (!run.ending) return condition;
  // A loop that was stopped starts afresh, and must not succeed on what it saw then. A failure must still be reported.
  const isUnreportedFailure = condition?.kind === "fail_on" && run.ending.kind !== "fail_on";
  return isUnreportedFailure ? condition : undefined;
}

/** Says which times of --cron or --at a loop that was cut off has missed since, if any. */
export function describeMissed(saved: SavedState, plan: Plan, wording: Wording): string | undefined {
  if (!runToResume(saved, plan.config)) return undefined;
  const missed = missedSlots(saved, plan) ?? missedStart(saved);
  return missed && wording.missedWhileDown(missed.count, formatMinute(new Date(missed.firstAt)));
}

function missedSlots({ line, savedAt }: SavedState, { config, schedule }: Plan): Missed | undefined {
  const hadThisCron = config.cron !== undefined && line.includes(config.cron);
  return hadThisCron ? schedule.passedSince(Date.parse(savedAt)) : undefined;
}

function missedStart({ startsAt, savedAt }: SavedState): Missed | undefined {
  if (!startsAt) return undefined;
  const firstAt = Date.parse(startsAt);
  const hasPassedWhileDown = Date.parse(savedAt) < firstAt && firstAt <= Date.now();
  return hasPassedWhileDown ? { count: 1, firstAt } : undefined;
}

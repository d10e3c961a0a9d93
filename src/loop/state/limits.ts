import { addUsage } from "../../chat/usage.js";
import type { Condition } from "../../events/facts.js";
import type { Terms } from "../../events/terms.js";
import type { Run, Saved } from "./format.js";

export const ticksOf = ({ tally }: Pick<Run, "tally">): number => tally.ran + tally.failed + tally.skipped;

/** The run to go on with. Undefined if it had ended, or has nothing left under these terms. */
export function runToResume(run: Run | undefined, terms: Terms): Run | undefined {
  if (!run || run.ending) return undefined;
  const { count = Infinity, forMs = Infinity, leastTicks, mostModelRuns = Infinity } = terms;
  const ticks = ticksOf(run);
  const isOutOfTime = run.elapsedMs >= forMs && ticks >= leastTicks;
  if (ticks >= count || isOutOfTime) return undefined;
  if (!run.inFlight) return run;

  // The tick that was cut off counts as failed, unless it was the last: its news would then never be looked at.
  const failed = run.tally.failed + (ticks + 1 < count ? 1 : 0);
  const modelRuns = Math.min(run.modelRuns + 1, mostModelRuns);
  return { ...run, tally: { ...run.tally, failed }, modelRuns, usage: addUsage(run.usage, run.inFlight) };
}

export const conditionsOf = ({ until, failOn, untilOk }: Terms): string =>
  JSON.stringify([until?.source, failOn?.source, untilOk]);

/** A condition that was met counts after a restart, unless the loop has already ended on it, or now waits for another. */
export function conditionToResume({ journal, conditions, run }: Saved, terms: Terms): Condition | undefined {
  const hasEndedOnIt = run.ending?.kind === journal?.condition?.kind;
  return hasEndedOnIt || conditions !== conditionsOf(terms) ? undefined : journal?.condition;
}

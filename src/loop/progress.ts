import { done } from "../chat/context.js";
import type { Outcome } from "../events/events.js";
import type { Answer, Tick } from "./parts.js";

/** What a loop's ticks add up to. */
export interface Progress {
  readonly tally: { ran: number; failed: number; skipped: number; merged: number };
  readonly completed: number;
  readonly modelRuns: number;
  /** Failures in a row. A good look ends those of looking, but only a good run ends those of the body. */
  readonly streak: { looks: number; runs: number };
  readonly lastOutcome: Outcome;
  readonly lastAnswer?: Answer;
}

export const NO_PROGRESS: Progress = {
  tally: { ran: 0, failed: 0, skipped: 0, merged: 0 },
  completed: 0,
  modelRuns: 0,
  streak: { looks: 0, runs: 0 },
  lastOutcome: done(),
};

export function advance(before: Progress, { result, outcome, merged, usage, news }: Tick): Progress {
  const tally = { ...before.tally, merged: before.tally.merged + merged };
  const modelRuns = before.modelRuns + (usage ? 1 : 0);
  if (result === "cancelled") return { ...before, tally, modelRuns };

  tally[result]++;
  const { looks, runs } = before.streak;
  const hasFailed = result === "failed";
  return {
    tally,
    modelRuns,
    completed: before.completed + 1,
    streak: news ? { looks: 0, runs: hasFailed ? runs + 1 : 0 } : { looks: hasFailed ? looks + 1 : 0, runs },
    // An unchanged tick stands for the result before it, unless that was a failure on output that has since gone.
    lastOutcome: result === "skipped" && before.lastOutcome.status === "done" ? before.lastOutcome : outcome,
    lastAnswer:
      news && outcome.status === "done"
        ? { text: outcome.text, exitCode: outcome.exitCode, at: new Date() }
        : before.lastAnswer,
  };
}

/** Whether a tick brought something other than the one before. The first has nothing to differ from. */
export const isChange = ({ lastAnswer }: Progress, { outcome, news }: Tick): boolean =>
  news !== undefined &&
  outcome.status === "done" &&
  (news.change !== undefined ||
    (lastAnswer !== undefined && (outcome.text !== lastAnswer.text || outcome.exitCode !== lastAnswer.exitCode)));

/** It found nothing, or only what the run before had found. */
export const isQuiet = (before: Progress, tick: Tick): boolean =>
  tick.result === "skipped" ||
  (tick.result === "ran" &&
    before.lastAnswer !== undefined &&
    before.lastOutcome.status === "done" &&
    !isChange(before, tick));

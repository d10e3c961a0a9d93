import { done } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { Answer, Tick } from "../base/tick.js";

/** The totals of a loop's ticks so far. */
export interface Progress {
  readonly tally: { ran: number; failed: number; skipped: number; merged: number };
  readonly completed: number;
  readonly modelRuns: number;
  readonly lastOutcome: Outcome;
  readonly lastAnswer?: Answer;
}

export const NO_PROGRESS: Progress = {
  tally: { ran: 0, failed: 0, skipped: 0, merged: 0 },
  completed: 0,
  modelRuns: 0,
  lastOutcome: done(),
};

export function advance(before: Progress, tick: Tick): Progress {
  const { result, outcome, merged, usage, news } = tick;
  const tally = { ...before.tally, merged: before.tally.merged + merged };
  const modelRuns = before.modelRuns + (usage ? 1 : 0);
  if (result === "cancelled") return { ...before, tally, modelRuns };

  tally[result]++;
  // A tick with no news keeps the previous outcome, but clears a failure, as its look has worked. A tick that --confirm
  // held back clears nothing.
  const keepsOutcome = result === "skipped" && (before.lastOutcome.status === "done" || tick.blip !== undefined);
  const isAnswer = news !== undefined && outcome.status === "done" && !tick.ranWithoutModel && !tick.blip;
  return {
    tally,
    modelRuns,
    completed: before.completed + 1,
    lastOutcome: keepsOutcome ? before.lastOutcome : outcome,
    lastAnswer: isAnswer ? { text: outcome.text, exitCode: outcome.exitCode, at: new Date() } : before.lastAnswer,
  };
}

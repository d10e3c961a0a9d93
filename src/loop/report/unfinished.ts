import { done } from "../../chat/context.js";
import type { Step } from "../../events/events.js";
import type { Tick } from "../base/tick.js";
import type { Loop } from "../core/loop.js";

// Adds to the history what no finished tick has recorded.

const EMPTY_TICK = {
  merged: 0,
  steps: [],
  isChange: false,
  hasSameResult: false,
  isQuiet: false,
  isOutOfDate: false,
  wasSuspended: false,
} satisfies Partial<Tick>;

/** Records a change that was seen during a loop's last run, as no later tick will. */
export function recordLastChange(loop: Loop): void {
  const { history, progress, plan, ctx } = loop;
  const news = plan.observer.journal?.news();
  if (!news?.entry || history.has(news.entry)) return;
  const tick: Tick = {
    ...EMPTY_TICK,
    number: progress.completed + 1,
    lookedAt: news.entry.seenAt,
    result: "ran",
    outcome: done(),
    news,
    showsNews: true,
  };
  history.add(tick, ctx.session.wording, plan.config);
}

/** Records the tick that a crash has cut off, with the tool calls that it had made. */
export function recordLostTick({ history, progress, plan, ctx }: Loop, lastSavedAt: string, steps: Step[] = []): void {
  const tick: Tick = {
    ...EMPTY_TICK,
    number: progress.completed,
    lookedAt: lastSavedAt,
    steps,
    result: "failed",
    outcome: { status: "failed", cause: "other", error: "loopchat ended before the model had answered" },
  };
  history.add(tick, ctx.session.wording, plan.config);
}

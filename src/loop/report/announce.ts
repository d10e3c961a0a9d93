import { showNotice } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { Ending, Summary, Wait } from "../../events/facts.js";
import { describeParts } from "../../messages/alert.js";
import { describeEnding, describeEstimate, describeHeader, describeTick } from "../../messages/loop.js";
import { describePlan } from "../../messages/plan.js";
import { describeSummary } from "../../messages/summary.js";
import { END_REASONS } from "../base/reasons.js";
import type { Tick } from "../base/tick.js";
import { estimateOf } from "../body/budget.js";
import { outcomeOf } from "../core/endings/outcome.js";
import type { Loop } from "../core/loop.js";
import { announceCheck, labelOf, takeCheckChange } from "./check.js";
import { infoOf, nextAtOf } from "./info.js";
import { attachStatus, attachToNextPrompt } from "./next-prompt.js";
import { showUnanswered } from "./unanswered.js";

// Emits an event for each step of a loop.

export function announceStart(loop: Loop, isResumed: boolean): void {
  if (isResumed) attachStatus(loop);
  const info = infoOf(loop);
  loop.ctx.emit({ type: "loop_start", info, text: describePlan(loop.ctx.session.wording, info, loop.plan.config) });
}

export function announceWait(loop: Loop): void {
  const nextAt = nextAtOf(loop);
  if (nextAt) loop.ctx.emit({ type: "loop_wait", nextAt });
}

export function announceState(loop: Loop): void {
  loop.ctx.emit({ type: "loop_state", info: infoOf(loop) });
}

export function announceInfo(loop: Loop): void {
  loop.ctx.emit({ type: "loop_info", info: infoOf(loop) });
}

/** Runs `wait`, and shows in the loop's status what the run is waiting for meanwhile. */
export async function whileWaitingFor<T>(loop: Loop, cause: Wait, wait: () => Promise<T>): Promise<T> {
  loop.setWaitingFor(cause);
  announceInfo(loop);
  try {
    return await wait();
  } finally {
    loop.setWaitingFor(undefined);
    announceInfo(loop);
  }
}

/** Tells what has come of a look during a tick. It cannot wait for the tick's end, which may be minutes away. */
export function announceLook(loop: Loop): void {
  const change = takeCheckChange(loop);
  if (change) {
    loop.history.addCheck(change);
    announceCheck(loop, change);
  }
  announceTrouble(loop);
  loop.notifier?.flush();
  announceInfo(loop);
  if (loop.phase === "queued") announceWait(loop);
}

/** Tells of trouble that has started or ended. A loop that is about to end shows no notice, as its ending says it. */
function announceTrouble(loop: Loop, ending?: Ending): void {
  const { wording } = loop.ctx.session;
  for (const parts of loop.health.changes.splice(0)) {
    const level = parts.recovered ? "info" : "warning";
    if (!ending) showNotice(loop.ctx, level, labelOf(loop) + describeParts(wording, parts, infoOf(loop)));
    loop.notifier?.add(parts);
  }
}

/** Emits the header of a tick, once the tick has something to show. */
export function announceHeader(loop: Loop, merged: number): void {
  const iteration = loop.progress.completed + 1;
  const text = describeHeader(loop.ctx.session.wording, infoOf(loop), iteration, merged);
  loop.ctx.emit({ type: "iteration_start", iteration, text });
}

/**
 * Emits the end of a tick, adds it to the history, attaches its news to the next prompt, and sends its notifications.
 */
export function announceTick(loop: Loop, tick: Tick, ending: Ending | undefined): void {
  const { ctx } = loop;
  const { wording } = ctx.session;
  const { number: iteration, result, merged, outcome, isQuiet, blip } = tick;
  const change = takeCheckChange(loop, ending);
  addToHistory(loop, tick, ending, change);
  if (!isQuiet) attachToNextPrompt(loop, tick);

  const isUnanswered = result === "failed" && tick.news !== undefined && loop.health.keepsGoing;
  // The news of a loop that is about to end is shown with its ending.
  if (isUnanswered && !loop.plan.observer.isEnding) showUnanswered(loop);
  if (change) announceCheck(loop, change, ending);
  announceTrouble(loop, ending);
  announceEstimate(loop, tick);
  const text = blip ? describeSummary(wording, blip) : describeTick(wording, result, outcome);
  ctx.emit({
    type: "iteration_end",
    iteration,
    result,
    quiet: isQuiet,
    merged,
    text,
    ...(blip && { unconfirmed: true }),
    ...(loop.plan.observer.outages?.current && { failing: true }),
  });
  loop.notifier?.onTick(tick, ending);
}

/** A tick that was only waiting for the model when it was paused, or has left its news to wait, did nothing to list. */
function addToHistory(
  { history, plan }: Loop,
  tick: Tick,
  ending: Ending | undefined,
  change: Summary | undefined,
): void {
  const isPausedInQueue = tick.result === "cancelled" && ending?.kind === "paused";
  const leavesNews = tick.result === "skipped" && !tick.blip && plan.observer.journal?.unshown.length;
  if (!isPausedInQueue && !leavesNews)
    history.addTick(tick, plan.observer.outages?.ongoing, tick.news ? undefined : change);
  if (change && (tick.news || leavesNews)) history.addCheck(change);
}

function announceEstimate({ ctx, plan, progress }: Loop, { number, result, usage, growth }: Tick): void {
  const isFirstAnswer = result === "ran" && progress.tally.ran === 1;
  if (!isFirstAnswer || !usage) return;
  const estimate = estimateOf(plan.config, number, usage, growth);
  if (estimate) showNotice(ctx, "info", describeEstimate(ctx.session.wording, estimate));
}

/** Emits the loop's end or pause, and returns the outcome of the line that ran the loop. */
export function announceEnding(loop: Loop, ending: Ending): Outcome {
  const { ctx } = loop;
  const { reason } = END_REASONS[ending.kind];
  const info = infoOf(loop);
  const text = describeEnding(ctx.session.wording, info);
  const outcome = outcomeOf(loop, ending, text);
  attachStatus(loop);
  if (reason === "paused") ctx.emit({ type: "loop_pause", info, outcome, text });
  else ctx.emit({ type: "loop_end", info, reason, outcome, text });

  loop.notifier?.onEnding(ending);
  return outcome;
}

import { done, notify } from "../chat/context.js";
import type { Outcome } from "../chat/events.js";
import { oneLine } from "../system/plain-text.js";
import type { Tick } from "./iteration.js";
import type { Ending, Loop } from "./loop.js";
import { describeEnding, describeEstimate, describePlan } from "./wording.js";

export function reportStart(loop: Loop): void {
  loop.ctx.emit({ type: "loop_start", info: loop.info(), text: describePlan(loop) });
}

export function reportTick(loop: Loop, tick: Tick, ending: Ending | undefined): void {
  const { ctx, plan } = loop;
  const { number, result, merged, usage, outcome } = tick;
  const text = reasonFor(tick);
  if (merged > 0) loop.remember("merged", `${merged} tick(s) fell due while the loop was busy, waiting or asleep`);
  loop.remember(result, text);

  const estimate = usage && result === "ran" && loop.tally.ran === 1 && describeEstimate(loop, usage, tick.growth);
  if (estimate) notify(ctx, "info", estimate);
  ctx.emit({ type: "iteration_end", iteration: number, result, merged, text });
  // A tick that also ends the loop rings once, with the ending.
  if (plan.notify && tick.isNews && outcome.status === "done" && !ending) {
    const changedLines = plan.changes ? outcome.text.replace(/^[ @].*\n/gm, "") : outcome.text;
    ctx.emit({ type: "notification", text: `Loop ${loop.id}: ${oneLine(changedLines, 200) || "the output changed"}` });
  }
}

function reasonFor({ result, outcome }: Tick): string {
  if (result === "skipped") return "no change";
  if (outcome.status === "cancelled") return "interrupted";
  if (outcome.status === "failed") return oneLine(outcome.error, 200);
  return outcome.exitCode === undefined ? oneLine(outcome.text, 60) : `exit status ${outcome.exitCode}`;
}

/** Ends or pauses the loop, says so, and gives the outcome of the line that ran it. */
export async function reportEnding(loop: Loop, ending: Ending): Promise<Outcome> {
  const { ctx, plan } = loop;
  const { reason, cause } = ending;
  const byUser = reason === "cancelled" || reason === "stopped" || (reason === "paused" && !cause);
  const hasCondition = Boolean(plan.until || plan.untilOk || plan.untilTrue);
  const isUnmet = hasCondition && !byUser && !cause && reason !== "condition";
  const text = describeEnding(loop, ending, isUnmet);

  loop.pauseWanted = false;
  loop.state = reason === "paused" ? "paused" : "ended";
  if (reason === "paused") ctx.emit({ type: "loop_pause", info: loop.info(), text });
  else ctx.emit({ type: "loop_end", info: loop.info(), reason, text });
  if (plan.notify && !byUser) ctx.emit({ type: "notification", text });
  if (reason !== "paused") {
    loop.baseline = undefined;
    await loop.onEnd?.();
  }

  if (reason === "cancelled") return { status: "cancelled" };
  const neverRan = loop.completed === 0 && !byUser && reason !== "condition";
  if (cause || isUnmet || neverRan) {
    const ranOut = reason === "budget" ? "budget" : "timeout";
    const failure = { status: "failed", cause: cause ?? (isUnmet ? "unmet" : ranOut), error: text } as const;
    if (isUnmet && plan.background) ctx.loops.unmetInBackground = failure;
    return failure;
  }
  return byUser || reason === "condition" ? done(loop.lastAnswer?.text) : loop.lastOutcome;
}

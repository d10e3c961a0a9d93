import { done } from "../chat/context.js";
import type { Outcome } from "../chat/events.js";
import type { LoopContext } from "./context.js";
import { Loop } from "./loop.js";
import type { LoopPlan, LoopSpec } from "./parse/spec.js";
import { reportEnding, reportStart } from "./report.js";
import { runLoop } from "./run.js";
import { IntervalSchedule, type Schedule } from "./schedule/interval.js";

export async function scheduleFor({ cron, intervalMs }: LoopSpec): Promise<Schedule> {
  if (cron === undefined) return new IntervalSchedule(intervalMs as number);
  const { CronSchedule } = await import("./schedule/cron.js");
  return new CronSchedule(cron);
}

export const addLoop = (ctx: LoopContext, plan: LoopPlan, schedule: Schedule): Loop =>
  ctx.loops.add((id) => new Loop(ctx, id, plan, schedule));

/** Prints the plan and runs the loop: to its end, or in the background. */
export async function startLoop(loop: Loop, cancel: AbortSignal): Promise<Outcome> {
  const finished = runLoop(loop, loop.plan.background ? undefined : cancel);
  reportStart(loop);
  return loop.plan.background ? done() : finished;
}

export async function resumeLoop(loop: Loop, cancel: AbortSignal): Promise<Outcome> {
  loop.failureStreak = 0;
  loop.schedule.restart();
  return startLoop(loop, cancel);
}

/** A run in flight is let finish: it is paid for, and a command may be half done. */
export async function pauseLoop(loop: Loop): Promise<void> {
  loop.pauseWanted = loop.state === "running";
  if (loop.state !== "waiting") return;
  loop.halt({ reason: "paused" });
  await loop.finished;
}

export async function stopLoop(loop: Loop): Promise<void> {
  if (loop.isActive) {
    loop.halt({ reason: "stopped" });
    await loop.finished;
  }
  if (loop.state === "paused") loop.finished = reportEnding(loop, { reason: "stopped" });
  await loop.finished;
}

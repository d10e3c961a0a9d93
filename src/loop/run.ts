import type { Outcome } from "../chat/events.js";
import { Scope } from "../system/scope.js";
import { sleepInterruptible } from "../system/sleep.js";
import { runLoopIteration } from "./iteration.js";
import type { Ending, Loop } from "./loop.js";
import { reportEnding, reportTick } from "./report.js";
import { interruption, outOfTime, reasonToStop } from "./stop.js";

/** The one orchestrator. A blocking loop awaits it; a background loop is the same call, not awaited. */
export function runLoop(loop: Loop, cancel?: AbortSignal): Promise<Outcome> {
  const scope = new Scope(cancel);
  loop.controller = scope;
  loop.state = "waiting";
  loop.finished = scope.run(async (signal) => reportEnding(loop, await iterate(loop, signal)));
  return loop.finished;
}

async function iterate(loop: Loop, signal: AbortSignal): Promise<Ending> {
  for (;;) {
    await sleepUntilDue(loop, signal);
    const tooLate = interruption(signal) ?? outOfTime(loop);
    if (tooLate) return tooLate;

    const tick = await runLoopIteration({ ...loop.ctx, signal }, loop);
    const ending = reasonToStop(loop, tick, signal);
    reportTick(loop, tick, ending);
    if (ending) return ending;
  }
}

async function sleepUntilDue(loop: Loop, signal: AbortSignal): Promise<void> {
  await loop.schedule.awaitTrigger?.(signal);
  // An overdue tick sleeps too, for no time: iterations that do no I/O would otherwise starve the keyboard.
  do {
    const { nextAt } = loop.info();
    const ms = loop.msUntilNextTick();
    if (ms > 0 && nextAt && !signal.aborted) loop.ctx.emit({ type: "loop_wait", nextAt });
    await sleepInterruptible(ms, signal);
    // A Retry-After, or a clock set back under a cron schedule, can move the tick during the sleep.
  } while (loop.msUntilNextTick() > 0 && !signal.aborted && !outOfTime(loop));
}

import { Scope, unlessAborted } from "../system/scope.js";
import { sleepInterruptible } from "../system/sleep.js";
import type { LoopContext } from "./context.js";
import { outOfTime, timeIsUp } from "./endings.js";
import type { Loop } from "./loop.js";

export async function sleepUntilDue(loop: Loop, signal: AbortSignal): Promise<void> {
  // Output that nobody reads must not pile up, nor be paid for.
  const unread = loop.ctx.session.host.drained?.();
  if (unread) await unlessAborted(unread, signal).catch(() => {});
  await loop.schedule.awaitTrigger?.(signal);
  // An overdue tick sleeps too, for no time: iterations that do no I/O would otherwise starve the keyboard.
  do {
    const { nextAt } = loop.info();
    const ms = outOfTime(loop) ? 0 : loop.msUntilNextTick();
    if (ms > 0 && nextAt && !signal.aborted) loop.ctx.emit({ type: "loop_wait", nextAt });
    await sleepInterruptible(ms, signal);
    // A Retry-After, or a clock set back under a cron schedule, can move the tick during the sleep.
  } while (loop.msUntilNextTick() > 0 && !signal.aborted && !outOfTime(loop));
}

/** Waits in line behind other model turns, but not past --for. Returns the function that gives up the place. */
export function waitForTheModel({ session, signal: outer }: LoopContext, loop: Loop): Promise<() => void> {
  const { forMs = Infinity, leastTicks } = loop.plan;
  const scope = new Scope(outer);
  if (forMs < Infinity && loop.completed >= leastTicks) {
    scope.abortAfter(forMs - loop.schedule.clock.elapsed(), timeIsUp(loop));
  }
  loop.state = "waiting";
  return scope.run(async (signal) => {
    let leave = () => {};
    try {
      leave = await session.modelGate.enterWhenFree(signal);
      // The turn ahead may have been told to stay away.
      const hold = session.endpoint.holdLeftMs();
      if (hold > 0) await sleepInterruptible(hold, signal);
      signal.throwIfAborted();
    } catch (reason) {
      leave();
      loop.controller.abort(reason);
      throw reason;
    }
    loop.state = "running";
    return leave;
  });
}

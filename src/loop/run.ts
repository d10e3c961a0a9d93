import type { Outcome } from "../events/events.js";
import { onAbort, unlessAborted } from "../system/time/scope.js";
import { sleepInterruptible } from "../system/time/sleep.js";
import { reasonNotToRun } from "./endings.js";
import { runLoopIteration } from "./iteration.js";
import type { Loop } from "./loop.js";

/** The one orchestrator. A blocking loop awaits it; a background loop is the same call, not awaited. */
export async function runLoop(loop: Loop, cancel?: AbortSignal): Promise<Outcome> {
  const controller = new AbortController();
  loop.begin(() => controller.abort("interrupted"));
  const letGo = onAbort(cancel, () => loop.interrupt({ kind: "cancelled" }));
  try {
    for (;;) {
      await sleepUntilDue(loop, controller.signal);
      const ending = reasonNotToRun(loop) ?? loop.endTick(await runLoopIteration(loop, controller.signal));
      if (ending) return loop.finish(ending);
    }
  } finally {
    letGo();
  }
}

async function sleepUntilDue(loop: Loop, signal: AbortSignal): Promise<void> {
  while (!loop.interruption) {
    const { wakers } = loop;
    // Output that nobody reads must not pile up, nor be paid for.
    const unread = loop.ctx.session.host.drained?.();
    if (unread) await unlessAborted(unread, wakers[0]).catch(() => {});
    else {
      // An overdue tick sleeps too, for no time: iterations that do no I/O would otherwise starve the keyboard.
      await sleepInterruptible(loop.rest(), signal, ...wakers);
      // A clock set back under a cron schedule can move the tick during the sleep.
      if (loop.msToSleep() <= 0) return;
    }
  }
}

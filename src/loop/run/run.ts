import type { Outcome } from "../../events/events.js";
import type { Ending } from "../../events/facts.js";
import { onAbort } from "../../system/time/scope.js";
import { sleepInterruptible } from "../../system/time/sleep.js";
import { msUntilDue } from "../core/endings/deadline.js";
import { reasonNotToRun, reasonToStop } from "../core/endings/endings.js";
import { otherLimit } from "../core/endings/limits.js";
import type { Loop } from "../core/loop.js";
import { announceEnding, announceStart, announceTick, announceWait } from "../report/announce.js";
import { showBeforeEnding } from "../report/unanswered.js";
import { runLoopIteration } from "./iteration.js";

/** Runs a loop to its end. A blocking loop awaits this call, and a background loop is the same call, not awaited. */
export async function runLoop(loop: Loop, cancel?: AbortSignal): Promise<Outcome> {
  const controller = new AbortController();
  const isResumed = loop.state === "paused";
  loop.begin(controller);
  announceStart(loop, isResumed);
  const stopListening = onAbort(cancel, () => loop.interrupt({ kind: "cancelled" }));
  try {
    for (;;) {
      await sleepUntilDue(loop, controller.signal);
      const early = reasonNotToRun(loop);
      if (early) return finish(loop, early);

      const tick = await runLoopIteration(loop, controller.signal);
      loop.endTick(tick);

      const limit = countReached(loop) ?? otherLimit(loop, tick);
      const ending = reasonToStop(loop, tick, limit);
      announceTick(loop, tick, ending);
      if (ending) return finish(loop, ending);
    }
  } finally {
    stopListening();
  }
}

async function sleepUntilDue(loop: Loop, signal: AbortSignal): Promise<void> {
  while (!loop.interruption) {
    const { changed, wakeSignals } = loop;
    // The loop waits for a slow reader, so that unread output does not pile up or cost money.
    const slowReader = loop.ctx.session.waitForReader(changed);
    if (slowReader) {
      await slowReader;
      continue;
    }
    const ms = msUntilDue(loop);
    if (ms > 0) announceWait(loop);
    // An overdue tick also sleeps, for 0 ms, because iterations that do no I/O would otherwise block the keyboard.
    await sleepInterruptible(ms, signal, ...wakeSignals);
    // The due time is checked again, because it can move during the sleep, as when the clock is set back under --cron.
    if (msUntilDue(loop) <= 0) return;
  }
}

function countReached({ progress, count = Infinity }: Loop): Ending | undefined {
  return progress.completed >= count ? { kind: "count" } : undefined;
}

/** Ends or pauses the loop, and returns the outcome of the line that ran it. */
export async function finish(loop: Loop, wanted: Ending): Promise<Outcome> {
  showBeforeEnding(loop, wanted);
  const ending = loop.finish(wanted);
  const outcome = announceEnding(loop, ending);
  await loop.closed;
  return outcome;
}

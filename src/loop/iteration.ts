import { done, notify, outcomeOfError } from "../chat/context.js";
import type { Place } from "../chat/gate.js";
import { formatDuration, formatTime, formatWait, HOUR } from "../system/duration.js";
import { Failure } from "../system/failure.js";
import { Scope } from "../system/scope.js";
import { sleepInterruptible } from "../system/sleep.js";
import { deadlineOf } from "./endings.js";
import type { Loop } from "./loop.js";
import type { LoopContext, Sight, Tick, Work } from "./parts.js";

/**
 * Looks, and if there is news, acts. While the model cannot be had, the tick stays open and goes on looking.
 * It never rejects.
 */
export async function runLoopIteration(loop: Loop, signal: AbortSignal): Promise<Tick> {
  const { terms, floorMs, schedule, observer, body } = loop.plan;
  const ctx = { ...loop.ctx, signal };
  const isExtra = schedule.dueAt() > schedule.clock.elapsed();
  let sight: Sight = {};
  let place: Place | undefined;
  let [merged, napsBefore, hasToldOfHold] = [isExtra ? 0 : -1, 0, false];
  const tick = (work: Work, result: Tick["result"] = work.outcome.status === "done" ? "ran" : work.outcome.status) => ({
    ...work,
    result,
    merged: Math.max(0, merged),
    isStale: schedule.clock.naps > napsBefore,
    news: sight.news,
    condition: sight.condition ?? work.condition,
  });

  try {
    for (;;) {
      merged += loop.takeDueTicks();
      napsBefore = schedule.clock.naps;
      const timed = timeLimit(ctx, terms.timeoutMs);
      sight = {};
      sight = await timed((limited) => observer.look(limited));
      const { news, condition } = sight;
      if (!news) return tick({ outcome: done() }, "skipped");

      // A loop's last word waits for nobody.
      if (body.waitsInLine && !condition) place ??= ctx.session.modelGate.join();
      const turn = condition || place?.admitted.aborted ? undefined : place?.admitted;
      const holdMs = loop.holdMs();
      if (!turn && holdMs === 0) {
        // A late model call also stands for a tick that is nearly due, so that two never come in a burst.
        const leadMs = isExtra ? floorMs : Math.min(schedule.gapMs / 2, HOUR);
        if (body.callsModel) merged += schedule.takeAhead?.(leadMs) ?? 0;
        loop.showTick(merged);
        const { id, progress, meter } = loop;
        const work = await timed((limited) => body.run(limited, { id, news, meter, lastAnswer: progress.lastAnswer }));
        if (work.outcome.status === "done") news.settle?.();
        return tick(work);
      }
      if (condition)
        throw new Failure("endpoint", `no last answer: the endpoint asks for a wait of ${formatWait(holdMs)}`);
      if (holdMs > 0 && !hasToldOfHold) {
        notify(ctx, "info", ctx.session.wording.held(formatTime(new Date(Date.now() + holdMs))));
        hasToldOfHold = true;
      }
      const ending = await waitForModel(loop, turn ? Infinity : holdMs, turn);
      if (ending) return tick({ outcome: { status: "cancelled" }, ending: loop.interruption ? undefined : ending });
    }
  } catch (error) {
    if (!signal.aborted) loop.showTick(merged);
    return tick({ outcome: outcomeOfError(ctx, error) });
  } finally {
    place?.leave();
  }
}

/** Until it is worth looking again. Returns the reason to give up, if one has come. */
async function waitForModel(loop: Loop, waitMs: number, turn: AbortSignal | undefined) {
  const { terms, schedule, observer } = loop.plan;
  const { wakers } = loop;
  const deadline = deadlineOf(loop);
  const wakeAt = Math.min(deadline, observer.looks ? schedule.dueAt() : Infinity);
  loop.queue();
  if (!loop.interruption)
    await sleepInterruptible(Math.min(waitMs, wakeAt - schedule.clock.elapsed()), turn, ...wakers);
  const isTooLate = schedule.clock.elapsed() >= deadline;
  return loop.interruption ?? (isTooLate ? ({ kind: "time", forMs: terms.forMs } as const) : undefined);
}

/** One time limit for a look and the work on it. */
function timeLimit(ctx: LoopContext, limitMs: number) {
  let left = limitMs;
  return <T>(work: (limited: LoopContext) => Promise<T>): Promise<T> => {
    const started = performance.now();
    const timeout = new Failure("timeout", `the iteration timed out after ${formatDuration(limitMs)} (--timeout)`);
    return new Scope(ctx.signal).abortAfter(left, timeout).run(async (signal) => {
      try {
        return await work({ ...ctx, signal });
      } finally {
        left -= performance.now() - started;
      }
    });
  };
}

import { done, notify, outcomeOfError } from "../chat/context.js";
import type { Place } from "../chat/gate.js";
import { Failure } from "../system/failure.js";
import { formatDuration, formatTime, HOUR } from "../system/time/duration.js";
import { Scope } from "../system/time/scope.js";
import type { Loop } from "./loop.js";
import type { LoopContext, Tick, Work } from "./parts.js";
import { lookWhileHeld, noLastAnswer, type OpenTick, waitForModel } from "./waiting.js";

/**
 * Looks, and if there is news, acts. While the model cannot be had, the tick stays open and goes on looking.
 * It never rejects.
 */
export async function runLoopIteration(loop: Loop, signal: AbortSignal): Promise<Tick> {
  const { terms, floorMs, schedule, observer, body } = loop.plan;
  const ctx = { ...loop.ctx, signal };
  const isExtra = schedule.dueAt() > schedule.clock.elapsed();
  const open: OpenTick = { sight: {}, merged: isExtra ? 0 : -1 };
  let place: Place | undefined;
  let [napsBefore, hasToldOfHold] = [0, false];
  const tick = (work: Work, result: Tick["result"] = work.outcome.status === "done" ? "ran" : work.outcome.status) => ({
    ...work,
    result,
    merged: Math.max(0, open.merged),
    isStale: schedule.clock.naps > napsBefore,
    news: open.sight.news,
    condition: open.sight.condition ?? work.condition,
  });

  try {
    for (;;) {
      open.merged += loop.takeDueTicks();
      napsBefore = schedule.clock.naps;
      const timed = timeLimit(ctx, terms.timeoutMs);
      open.sight = {};
      open.sight = await timed((limited) => observer.look(limited));
      const { news, condition } = open.sight;
      if (!news) return tick({ outcome: done() }, "skipped");

      // A loop's last word waits for nobody.
      if (body.waitsInLine && !condition) place ??= ctx.session.modelGate.join();
      const turn = condition || place?.admitted.aborted ? undefined : place?.admitted;
      const holdMs = loop.holdMs();
      if (!turn && holdMs === 0) {
        // A late model call also stands for a tick that is nearly due, so that two never come in a burst.
        const leadMs = isExtra ? floorMs : Math.min(schedule.gapMs / 2, HOUR);
        if (body.callsModel) open.merged += schedule.takeAhead?.(leadMs) ?? 0;
        loop.showTick(open.merged);
        const { id, model, progress, meter } = loop;
        const work = await timed((limited) => {
          const waitOut = (ms: number) => lookWhileHeld(loop, limited, ms, open);
          return body.run(limited, { id, model, news, meter, lastAnswer: progress.lastAnswer, waitOut });
        });
        if (work.outcome.status === "done") news.settle?.();
        return tick(work);
      }
      if (condition) throw noLastAnswer(holdMs);
      if (holdMs > 0 && !hasToldOfHold) {
        notify(ctx, "info", ctx.session.wording.held(formatTime(new Date(Date.now() + holdMs))));
        hasToldOfHold = true;
      }
      const ending = await waitForModel(loop, turn ? Infinity : holdMs, turn);
      if (ending) return tick({ outcome: { status: "cancelled" }, ending: loop.interruption ? undefined : ending });
    }
  } catch (error) {
    if (!signal.aborted) loop.showTick(open.merged);
    return tick({ outcome: outcomeOfError(ctx, error) });
  } finally {
    place?.leave();
  }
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

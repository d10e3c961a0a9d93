import { Failure } from "../system/failure.js";
import { formatWait, SECOND } from "../system/time/duration.js";
import { Scope } from "../system/time/scope.js";
import { sleepInterruptible } from "../system/time/sleep.js";
import { deadlineOf } from "./endings.js";
import type { Loop } from "./loop.js";
import type { LoopContext, Sight } from "./parts.js";

// A tick that cannot have the model yet. The request waits; the looking does not.

/** An answer is worth this much of a wait, even a loop's last. */
const SHORT_WAIT_MS = 5 * SECOND;

export const noLastAnswer = (holdMs: number): Failure =>
  new Failure("endpoint", `no last answer: the endpoint asks for a wait of ${formatWait(holdMs)}`);

/** Before a turn, until it is worth looking again. Returns the reason to give up, if one has come. */
export async function waitForModel(loop: Loop, waitMs: number, turn: AbortSignal | undefined) {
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

/** Within a turn, waits out a Retry-After. Rejects if a condition holds, or comes to. */
export async function lookWhileHeld(loop: Loop, ctx: LoopContext, waitMs: number, tick: OpenTick): Promise<void> {
  const { schedule, observer } = loop.plan;
  const end = schedule.clock.elapsed() + waitMs;
  const until = (time: number) => time - schedule.clock.elapsed();
  if (tick.sight.condition && waitMs > SHORT_WAIT_MS) throw noLastAnswer(waitMs);
  const lastLook = end - SHORT_WAIT_MS;
  while (observer.looks && until(lastLook) > 0 && !ctx.signal.aborted) {
    const dueAt = schedule.dueAt();
    const hasSlept = await sleepInterruptible(until(Math.min(lastLook, dueAt)), ctx.signal, schedule.moved?.signal);
    if (!hasSlept || dueAt >= lastLook) continue;
    tick.merged += loop.takeDueTicks();
    // A look that fails here fails again at the next tick, which reports it. A slow one must not delay the request.
    const scope = new Scope(ctx.signal).abortAfter(until(end), "the wait is over");
    const sight = await scope.run((signal) => observer.look({ ...ctx, signal })).catch(() => undefined);
    if (!sight?.condition) continue;
    tick.sight = sight;
    throw noLastAnswer(until(end));
  }
  await sleepInterruptible(until(end), ctx.signal);
}

/** What a tick has gathered so far. */
export interface OpenTick {
  sight: Sight;
  merged: number;
}

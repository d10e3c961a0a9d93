import { showNotice } from "../chat/context.js";
import type { Ticket } from "../chat/turn-queue.js";
import type { Ending, Wait } from "../events/facts.js";
import { Failure } from "../system/failure.js";
import { formatTime, formatWait, SECOND } from "../system/time/duration.js";
import { onAbort, Scope } from "../system/time/scope.js";
import { sleepInterruptible } from "../system/time/sleep.js";
import type { LoopContext } from "./context.js";
import { deadlineOf } from "./endings/deadline.js";
import { holdMsOf } from "./endings/limits.js";
import { PATIENCE_MS } from "./keep-going/keeper.js";
import type { Loop } from "./loop.js";
import type { OpenTick } from "./open-tick.js";
import { announceHoldUp, announceState, announceWait } from "./report/announce.js";

// A tick that cannot have the model yet. The request waits; the looking does not.

/** An answer is worth this much of a wait, even a loop's last. */
const SHORT_WAIT_MS = 5 * SECOND;

/** The wait before a turn: for other turns to finish, and for a Retry-After to pass. A last word waits for nobody. */
export class ModelWait {
  private place?: Ticket;
  private holdMs = 0;
  private hasToldOfHold = false;

  constructor(
    private readonly loop: Loop,
    private readonly tick: OpenTick,
  ) {}

  /** Joins the queue for the model, unless a back-off or a Retry-After would make this loop block those behind it. */
  mayAct(): boolean {
    const { plan } = this.loop;
    if (this.loop.keeper?.isWithoutModel) return true;
    this.holdMs = holdMsOf(this.loop);
    if (this.holdMs > 0) this.leave();
    else if (plan.body.waitsInLine && !this.tick.isLastWord) this.place ??= this.join();
    return !this.awaitedTurn && this.holdMs === 0;
  }

  /** Until it is worth looking again. Returns the reason to give up, if one has come. */
  async wait(): Promise<Ending | undefined> {
    const { loop, holdMs, awaitedTurn } = this;
    const { schedule, config, looksWhileHeld } = loop.plan;
    if (this.tick.isLastWord) throw noLastAnswer(holdMs);
    if (holdMs > 0 && loop.ctx.session.endpoint.retryAfterLeftMs() > 0) this.tellOfHold();

    const { wakers } = loop;
    const deadline = deadlineOf(loop);
    const wakeAt = looksWhileHeld ? Math.min(deadline, schedule.dueAt()) : deadline;
    loop.queue();
    announceState(loop);
    if (holdMsOf(loop) > 0) announceWait(loop);

    const longestMs = awaitedTurn ? Infinity : holdMs;
    const ms = Math.min(longestMs, wakeAt - schedule.clock.elapsed());
    if (!loop.interruption) await sleepInterruptible(ms, awaitedTurn, ...wakers);
    if (loop.interruption) return loop.interruption;
    return schedule.clock.elapsed() >= deadline ? { kind: "time", forMs: config.forMs } : undefined;
  }

  leave(): void {
    this.place?.leave();
    this.place = undefined;
  }

  /** A loop looks again when its turn comes. If that look hangs, the others go on, and it follows without queueing. */
  private join(): Ticket {
    const place = this.loop.ctx.session.modelQueue.join();
    onAbort(place.admitted, async () => {
      await sleepInterruptible(SHORT_WAIT_MS, place.left);
      place.leave();
    });
    return place;
  }

  /** Aborts when the turns ahead have finished. Undefined if none is waited for. */
  private get awaitedTurn(): AbortSignal | undefined {
    const admitted = this.place?.admitted;
    return this.tick.isLastWord || admitted?.aborted ? undefined : admitted;
  }

  private tellOfHold(): void {
    if (this.hasToldOfHold) return;
    this.hasToldOfHold = true;
    const { ctx } = this.tick;
    showNotice(ctx, "info", ctx.session.wording.waitsForRetryAfter(formatTime(new Date(Date.now() + this.holdMs))));
  }
}

/** Lets it be seen why a run is not getting on. */
export async function whileHeldUp<T>(loop: Loop, cause: Wait, wait: () => Promise<T>): Promise<T> {
  loop.holdUp(cause);
  announceHoldUp(loop);
  try {
    return await wait();
  } finally {
    loop.holdUp(undefined);
    announceHoldUp(loop);
  }
}

/** The wait within a turn, for a Retry-After. Rejects if a condition holds, or comes to. */
export async function lookWhileHeld(loop: Loop, tick: OpenTick, ctx: LoopContext, waitMs: number): Promise<void> {
  const { schedule, looksWhileHeld } = loop.plan;
  if (tick.isLastWord && waitMs > SHORT_WAIT_MS) throw noLastAnswer(waitMs);
  if (loop.keeper?.standsIn && waitMs > SHORT_WAIT_MS) throw new Failure("endpoint", asksForWait(waitMs));
  const end = schedule.clock.elapsed() + waitMs;
  const lastLook = end - SHORT_WAIT_MS;
  const msUntil = (time: number) => time - schedule.clock.elapsed();

  while (looksWhileHeld && msUntil(lastLook) > 0 && !ctx.signal.aborted) {
    const dueAt = schedule.dueAt();
    const hasSlept = await sleepInterruptible(msUntil(Math.min(lastLook, dueAt)), ctx.signal, schedule.moved.signal);
    if (!hasSlept || dueAt >= lastLook) continue;
    // A slow look must not delay the request.
    const sight = await lookMeanwhile(loop, tick, ctx, msUntil(end));
    if (sight?.condition) {
      tick.sight = sight;
      throw noLastAnswer(msUntil(end));
    }
  }
  await sleepInterruptible(msUntil(end), ctx.signal);
}

/** Under --keep-going, a request that hangs stops the looking for only a minute. A condition then cuts it off. */
export async function lookDuringSlowRun<T>(
  loop: Loop,
  tick: OpenTick,
  ctx: LoopContext,
  run: (ctx: LoopContext) => Promise<T>,
): Promise<T> {
  const { schedule, config } = loop.plan;
  const scope = new Scope(ctx.signal);
  const { signal } = scope;
  const scoped = { ...ctx, signal };
  const keepLooking = async () => {
    await sleepInterruptible(PATIENCE_MS, signal);
    while (!signal.aborted && !tick.isLastWord) {
      const ms = schedule.dueAt() - schedule.clock.elapsed();
      const isDue = await sleepInterruptible(ms, signal, schedule.moved.signal);
      const sight = isDue ? await lookMeanwhile(loop, tick, scoped, config.timeoutMs) : undefined;
      if (sight?.condition) scope.abort(new Failure("endpoint", "no last answer: the model has taken over a minute"));
    }
  };
  const looking = keepLooking();
  return scope.run(() => run(scoped)).finally(() => looking);
}

/** A look during a run. Its news waits in the journal. If it fails, so will the next tick's, which reports that. */
async function lookMeanwhile(loop: Loop, tick: OpenTick, ctx: LoopContext, limitMs: number) {
  tick.takeDueSlots();
  const scope = new Scope(ctx.signal).abortAfter(limitMs, "too slow");
  return scope.run((signal) => loop.plan.observer.look({ ...ctx, signal })).catch(() => undefined);
}

const asksForWait = (holdMs: number) => `the endpoint asks for a wait of ${formatWait(holdMs)}`;

const noLastAnswer = (holdMs: number): Failure => new Failure("endpoint", `no last answer: ${asksForWait(holdMs)}`);

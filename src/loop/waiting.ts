import { showNotice } from "../chat/context.js";
import type { Ticket } from "../chat/turn-queue.js";
import type { Ending, Wait } from "../events/facts.js";
import { Failure } from "../system/failure.js";
import { formatTime, formatWait, SECOND } from "../system/time/duration.js";
import { onAbort, Scope } from "../system/time/scope.js";
import { sleepInterruptible } from "../system/time/sleep.js";
import type { LoopContext } from "./context.js";
import { deadlineOf } from "./endings/deadline.js";
import { retryWaitMsOf } from "./endings/limits.js";
import { MAX_NEWS_WAIT_MS } from "./keep-going/failure-policy.js";
import type { Loop } from "./loop.js";
import { announceInfo, announceState, announceWait } from "./report/announce.js";
import type { TickInProgress } from "./tick-in-progress.js";

// Handles a tick that cannot use the model yet. Its request waits, but it keeps looking.

/** A wait this short is accepted even for a loop's final run. */
const SHORT_WAIT_MS = 5 * SECOND;

/**
 * Waits before a run until other turns have finished and any Retry-After has passed. A loop's final run skips the
 * queue.
 */
export class ModelWait {
  private ticket?: Ticket;
  private retryWaitMs = 0;
  private hasShownRetryAfter = false;

  constructor(
    private readonly loop: Loop,
    private readonly tick: TickInProgress,
  ) {}

  /**
   * Whether the body can run now. It joins the queue for the model, unless it must wait anyway and would block the
   * others.
   */
  canRun(): boolean {
    const { plan } = this.loop;
    if (this.loop.failurePolicy?.isWithoutModel) return true;
    this.retryWaitMs = retryWaitMsOf(this.loop);
    if (this.retryWaitMs > 0) this.leave();
    else if (plan.body.waitsInQueue && !this.tick.isFinalRun) this.ticket ??= this.join();
    return !this.awaitedTurn && this.retryWaitMs === 0;
  }

  /** Waits until it is worth looking again. Returns the reason to give up, if there is one. */
  async wait(): Promise<Ending | undefined> {
    const { loop, retryWaitMs, awaitedTurn } = this;
    const { schedule, config, looksWhileWaiting } = loop.plan;
    if (this.tick.isFinalRun) throw noLastAnswer(retryWaitMs);
    if (retryWaitMs > 0 && loop.ctx.session.endpoint.retryAfterLeftMs() > 0) this.showRetryAfter();

    const { wakeSignals } = loop;
    const deadline = deadlineOf(loop);
    const wakeAt = looksWhileWaiting ? Math.min(deadline, schedule.dueAt()) : deadline;
    loop.queue();
    announceState(loop);
    if (retryWaitMsOf(loop) > 0) announceWait(loop);

    const longestMs = awaitedTurn ? Infinity : retryWaitMs;
    const ms = Math.min(longestMs, wakeAt - schedule.clock.elapsed());
    if (!loop.interruption) await sleepInterruptible(ms, awaitedTurn, ...wakeSignals);
    if (loop.interruption) return loop.interruption;
    return schedule.clock.elapsed() >= deadline ? { kind: "time", forMs: config.forMs } : undefined;
  }

  leave(): void {
    this.ticket?.leave();
    this.ticket = undefined;
  }

  /**
   * Joins the queue. A loop looks again when it is admitted; if that look hangs, it lets the others go, and later runs
   * without queueing.
   */
  private join(): Ticket {
    const ticket = this.loop.ctx.session.modelQueue.join();
    onAbort(ticket.admitted, async () => {
      await sleepInterruptible(SHORT_WAIT_MS, ticket.left);
      ticket.leave();
    });
    return ticket;
  }

  /** A signal that aborts when the turns ahead have finished, or undefined if there is none to wait for. */
  private get awaitedTurn(): AbortSignal | undefined {
    const admitted = this.ticket?.admitted;
    return this.tick.isFinalRun || admitted?.aborted ? undefined : admitted;
  }

  private showRetryAfter(): void {
    if (this.hasShownRetryAfter) return;
    this.hasShownRetryAfter = true;
    const { ctx } = this.tick;
    showNotice(
      ctx,
      "info",
      ctx.session.wording.waitsForRetryAfter(formatTime(new Date(Date.now() + this.retryWaitMs))),
    );
  }
}

/** Runs `wait`, and shows in the loop's status what the run is waiting for meanwhile. */
export async function whileWaitingFor<T>(loop: Loop, cause: Wait, wait: () => Promise<T>): Promise<T> {
  loop.setWaitingFor(cause);
  announceInfo(loop);
  try {
    return await wait();
  } finally {
    loop.setWaitingFor(undefined);
    announceInfo(loop);
  }
}

/**
 * Waits out a Retry-After inside a turn, and keeps looking. It rejects if a condition is met, as the loop then ends.
 */
export async function lookDuringRetryAfter(
  loop: Loop,
  tick: TickInProgress,
  ctx: LoopContext,
  waitMs: number,
): Promise<void> {
  const { schedule, looksWhileWaiting } = loop.plan;
  if (tick.isFinalRun && waitMs > SHORT_WAIT_MS) throw noLastAnswer(waitMs);
  if (loop.failurePolicy?.canRunWithoutModel && waitMs > SHORT_WAIT_MS)
    throw new Failure("endpoint", asksForWait(waitMs));
  const end = schedule.clock.elapsed() + waitMs;
  const lastLook = end - SHORT_WAIT_MS;
  const msUntil = (time: number) => time - schedule.clock.elapsed();

  while (looksWhileWaiting && msUntil(lastLook) > 0 && !ctx.signal.aborted) {
    const dueAt = schedule.dueAt();
    const hasSlept = await sleepInterruptible(msUntil(Math.min(lastLook, dueAt)), ctx.signal, schedule.moved.signal);
    if (!hasSlept || dueAt >= lastLook) continue;
    // A slow look must not delay the request.
    const lookResult = await lookMeanwhile(loop, tick, ctx, msUntil(end));
    if (lookResult?.condition) {
      tick.lookResult = lookResult;
      throw noLastAnswer(msUntil(end));
    }
  }
  await sleepInterruptible(msUntil(end), ctx.signal);
}

/**
 * Runs `run`, and resumes looking if it takes over a minute. A condition that is met then aborts it. This is for
 * --keep-going.
 */
export async function lookDuringSlowRun<T>(
  loop: Loop,
  tick: TickInProgress,
  ctx: LoopContext,
  run: (ctx: LoopContext) => Promise<T>,
): Promise<T> {
  const { schedule, config } = loop.plan;
  const scope = new Scope(ctx.signal);
  const { signal } = scope;
  const scoped = { ...ctx, signal };
  const keepLooking = async () => {
    await sleepInterruptible(MAX_NEWS_WAIT_MS, signal);
    while (!signal.aborted && !tick.isFinalRun) {
      const ms = schedule.dueAt() - schedule.clock.elapsed();
      const isDue = await sleepInterruptible(ms, signal, schedule.moved.signal);
      const lookResult = isDue ? await lookMeanwhile(loop, tick, scoped, config.timeoutMs) : undefined;
      if (lookResult?.condition)
        scope.abort(new Failure("endpoint", "no last answer: the model has taken over a minute"));
    }
  };
  const looking = keepLooking();
  return scope.run(() => run(scoped)).finally(() => looking);
}

/**
 * Takes a look during a run, and its news waits in the journal. An error is ignored, as the next tick's look will
 * report it.
 */
async function lookMeanwhile(loop: Loop, tick: TickInProgress, ctx: LoopContext, limitMs: number) {
  tick.takeDueSlots();
  const scope = new Scope(ctx.signal).abortAfter(limitMs, "too slow");
  return scope.run((signal) => loop.plan.observer.look({ ...ctx, signal })).catch(() => undefined);
}

const asksForWait = (retryWaitMs: number) => `the endpoint asks for a wait of ${formatWait(retryWaitMs)}`;

const noLastAnswer = (retryWaitMs: number): Failure =>
  new Failure("endpoint", `no last answer: ${asksForWait(retryWaitMs)}`);

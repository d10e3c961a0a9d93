import { showNotice } from "../../chat/context.js";
import type { Ticket } from "../../chat/turn-queue.js";
import type { Ending } from "../../events/facts.js";
import { Failure } from "../../system/failure.js";
import { formatTime, formatWait, SECOND } from "../../system/time/duration.js";
import { sleepInterruptible } from "../../system/time/sleep.js";
import { deadlineOf } from "../core/endings/deadline.js";
import { retryWaitMsOf } from "../core/endings/limits.js";
import type { Loop } from "../core/loop.js";
import { announceState, announceWait } from "../report/announce.js";

/** A Retry-After this short is waited out even when a condition has ended the loop. */
const SHORT_WAIT_MS = 5 * SECOND;

/** Holds one tick's request until the back-off and any Retry-After have passed, and the turns ahead have finished. */
export class Gate {
  private ticket?: Ticket;

  constructor(private readonly loop: Loop) {}

  /** Resolves when the body may run, or with the reason to give up. */
  async enter(): Promise<Ending | undefined> {
    const { loop } = this;
    for (let retryWaitMs = retryWaitMsOf(loop); !this.isOpen(retryWaitMs); retryWaitMs = retryWaitMsOf(loop)) {
      this.announce(retryWaitMs);
      const ms = Math.min(retryWaitMs || Infinity, deadlineOf(loop) - loop.now);
      if (!loop.interruption) await sleepInterruptible(ms, this.ticket?.admitted, ...loop.wakeSignals);
      if (loop.interruption) return loop.interruption;
      if (loop.now >= deadlineOf(loop)) return { kind: "time", forMs: loop.plan.config.forMs };
    }
    if (loop.phase !== "queued") return undefined;
    loop.activate();
    announceState(loop);
    return undefined;
  }

  /** Waits out a Retry-After in the middle of a turn. It rejects if a condition is met, as the loop then ends. */
  async waitOut(ms: number, signal: AbortSignal): Promise<void> {
    const { loop } = this;
    const end = loop.now + ms;
    for (let leftMs = ms; leftMs > 0 && !signal.aborted; leftMs = end - loop.now) {
      if (loop.plan.observer.condition && leftMs > SHORT_WAIT_MS) throw noLastAnswer(leftMs);
      await sleepInterruptible(leftMs, signal, ...loop.wakeSignals);
    }
  }

  leave(): void {
    this.ticket?.leave();
    this.ticket = undefined;
  }

  /** Joins the queue for the model, unless the loop must wait anyway and would block the others. A final run skips it. */
  private isOpen(retryWaitMs: number): boolean {
    const { body, plan, ctx } = this.loop;
    const isFinalRun = plan.observer.condition !== undefined;
    if (isFinalRun && retryWaitMs > 0) throw noLastAnswer(retryWaitMs);
    if (retryWaitMs > 0) this.leave();
    else if (body.waitsInQueue && !isFinalRun) {
      this.ticket ??= ctx.session.modelQueue.join();
      return this.ticket.admitted.aborted;
    }
    return retryWaitMs === 0;
  }

  private announce(retryWaitMs: number): void {
    const { loop } = this;
    const { endpoint, wording } = loop.ctx.session;
    if (loop.phase !== "queued" && endpoint.retryAfterLeftMs() > 0) {
      const time = formatTime(new Date(Date.now() + retryWaitMs));
      showNotice(loop.ctx, "info", wording.waitsForRetryAfter(time));
    }
    loop.queue();
    announceState(loop);
    if (retryWaitMs > 0) announceWait(loop);
  }
}

const noLastAnswer = (retryWaitMs: number): Failure =>
  new Failure("endpoint", `no last answer: the endpoint asks for a wait of ${formatWait(retryWaitMs)}`);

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

/** A turn that has begun may wait out a Retry-After for this long past the end of its watch. */
const SHORT_WAIT_MS = 5 * SECOND;

/** A watch's requests may be this much of the minimum interval apart, as its looks do not all take equally long. */
const SPACING = 0.9;

/** Holds one tick's request until the back-off and any Retry-After have passed, and the turns ahead have finished. */
export class Gate {
  private ticket?: Ticket;

  constructor(private readonly loop: Loop) {}

  /** Resolves when the body may run, or with the reason to give up. */
  async enter(): Promise<Ending | undefined> {
    const { loop } = this;
    for (;;) {
      const { waitMs } = this;
      if (this.isOpen(waitMs)) break;
      this.announce();
      const ms = Math.min(waitMs || Infinity, deadlineOf(loop) - loop.now);
      if (!loop.interruption) await sleepInterruptible(ms, this.ticket?.admitted, ...loop.wakeSignals);
      if (loop.interruption) return loop.interruption;
      if (loop.now >= deadlineOf(loop)) return { kind: "time", forMs: loop.plan.config.forMs };
    }
    if (loop.phase !== "queued") return undefined;
    loop.activate();
    announceState(loop);
    return undefined;
  }

  /** Waits out a Retry-After in the middle of a turn. It rejects if a watch has to end long before that. */
  async waitOut(ms: number, signal: AbortSignal): Promise<void> {
    const { loop } = this;
    const { observer } = loop.plan;
    const end = loop.now + ms;
    for (let leftMs = ms; leftMs > 0 && !signal.aborted; leftMs = end - loop.now) {
      const endsAt = observer.condition ? loop.now : deadlineOf(loop);
      if (observer.journal && end > endsAt + SHORT_WAIT_MS) throw noLastAnswer(leftMs);
      await sleepInterruptible(leftMs, signal, ...loop.wakeSignals);
    }
  }

  leave(): void {
    this.ticket?.leave();
    this.ticket = undefined;
  }

  /** A watch's run can start late and keep its next tick, so the minimum interval is held here. */
  private get waitMs(): number {
    const { loop } = this;
    const { config, observer } = loop.plan;
    const isSpaced = config.watch.length > 0 && loop.body.callsModel && !observer.condition;
    const spacingMs = isSpaced ? loop.lastRunAt + SPACING * loop.minIntervalMs - loop.now : 0;
    return Math.max(retryWaitMsOf(loop), spacingMs);
  }

  /** Joins the queue for the model, unless the loop must wait anyway and would block the others. A final run skips it. */
  private isOpen(waitMs: number): boolean {
    const { body, plan, ctx } = this.loop;
    const isFinalRun = plan.observer.condition !== undefined;
    if (isFinalRun && waitMs > 0) throw noLastAnswer(waitMs);
    if (waitMs > 0) this.leave();
    else if (body.waitsInQueue && !isFinalRun) {
      this.ticket ??= ctx.session.modelQueue.join();
      return this.ticket.admitted.aborted;
    }
    return waitMs === 0;
  }

  private announce(): void {
    const { loop } = this;
    const retryWaitMs = retryWaitMsOf(loop);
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

import { done } from "../chat/context.js";
import type { EndReason, LoopInfo, Outcome, TickResult } from "../chat/events.js";
import type { FailureCause } from "../system/failure.js";
import { Meter } from "./budget.js";
import type { LoopContext } from "./context.js";
import type { Snapshot } from "./observe/scan.js";
import type { LoopPlan } from "./parse/spec.js";
import type { Schedule } from "./schedule/interval.js";

const REMEMBERED_TICKS = 20;

/** Why the orchestrator returned. A `cause` makes the loop's outcome a failure. */
export interface Ending {
  reason: EndReason | "paused";
  detail?: string;
  cause?: FailureCause;
}

export interface PastTick {
  at: Date;
  result: TickResult | "merged";
  reason: string;
}

/** What a loop knows about itself between iterations, and across a pause. */
export class Loop {
  state: LoopInfo["state"] = "waiting";
  readonly tally = { ran: 0, failed: 0, skipped: 0, merged: 0 };
  readonly recent: PastTick[] = [];
  readonly meter: Meter;
  /** The starter's context with this loop's name on its events. */
  readonly ctx: LoopContext;
  modelRuns = 0;
  failureStreak = 0;
  pauseWanted = false;
  lastOutcome: Outcome = done();
  lastAnswer?: { text: string; at: Date };
  /** The watched output that was last acted on. */
  baseline?: Snapshot[];
  /** Covers the current run: aborted with an Ending, or by the user's cancel. */
  controller = new AbortController();
  /** Settles when the current run ends or pauses. */
  finished: Promise<Outcome> = Promise.resolve(done());
  onEnd?: () => Promise<void>;

  constructor(
    starter: LoopContext,
    readonly id: number,
    readonly plan: LoopPlan,
    readonly schedule: Schedule,
  ) {
    const source = { loop: id, background: plan.background };
    this.ctx = {
      ...starter,
      emit: (event) => starter.emit({ ...event, ...source }),
      isLooped: true,
      ask: plan.background ? undefined : starter.ask,
    };
    this.meter = new Meter(plan.budget);
  }

  get completed(): number {
    return this.tally.ran + this.tally.failed + this.tally.skipped;
  }

  get isActive(): boolean {
    return this.state === "waiting" || this.state === "running";
  }

  /** The schedule's next tick, put off by any Retry-After. On the schedule's clock. */
  nextTickAt(): number {
    const hold = this.plan.kind === "model" ? this.ctx.session.endpoint.holdLeftMs() : 0;
    return Math.max(this.schedule.dueAt(), hold ? this.schedule.clock.elapsed() + hold : 0);
  }

  msUntilNextTick(): number {
    return this.nextTickAt() - this.schedule.clock.elapsed();
  }

  remember(result: PastTick["result"], reason: string): void {
    this.recent.push({ at: new Date(), result, reason });
    if (this.recent.length > REMEMBERED_TICKS) this.recent.shift();
  }

  halt(ending: Ending): void {
    this.controller.abort(ending);
  }

  info(): LoopInfo {
    const { id, state, plan } = this;
    const wait = this.isActive ? Math.max(0, this.msUntilNextTick()) : Infinity;
    return {
      id,
      state,
      background: plan.background,
      schedule: this.schedule.label,
      prompt: plan.body,
      count: plan.count ?? null,
      ...this.tally,
      // The two clocks are read a moment apart, which would show a 09:00:00 slot as 08:59:59.
      nextAt: wait < Infinity ? new Date(Math.round((Date.now() + wait) / 10) * 10).toISOString() : null,
      usage: { ...this.meter.usage },
    };
  }
}

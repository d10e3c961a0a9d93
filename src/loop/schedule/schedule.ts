import type { Pace } from "../../events/facts.js";
import { Stopwatch } from "../../system/time/sleep.js";
import { Wakeup } from "../../system/time/wakeup.js";
import type { Tick } from "../base/tick.js";

/** Ticks whose times have passed. `firstAt` is on the wall clock. */
export interface Missed {
  count: number;
  firstAt: number;
}

/** Decides when the next tick is due. It sets no timer, as `runLoop` does the sleeping. All times are on `clock`. */
export abstract class Schedule {
  abstract readonly pace: Pace;
  /** The least time between two ticks. */
  abstract readonly minGapMs: number;
  readonly startsAtOnce: boolean = false;
  /** The time since the loop started. */
  readonly clock = new Stopwatch();
  /** Wakes the loop when something other than the clock has changed `dueAt`. */
  readonly moved = new Wakeup();

  abstract dueAt(): number;

  /** Consumes the ticks that are due, or will be within `leadMs`, and returns how many there were. */
  abstract take(leadMs?: number): number;

  /** Starts afresh after a pause. */
  abstract restart(): void;

  /** A tick that comes from an event has no time of its own, and can come at any moment. */
  soonestTickAt(): number {
    const comesFromEvent = this.pace.kind === "follow" || this.pace.kind === "launcher";
    return Math.max(this.clock.elapsed(), comesFromEvent ? 0 : this.dueAt());
  }

  /** Whether a tick that was due before `deadline` has not run yet. */
  hasTickDueBy(deadline: number): boolean {
    return this.dueAt() < deadline;
  }

  /** Returns the ticks of the calendar that have passed since `time`, a time on the wall clock. */
  passedSince(_time: number): Missed | undefined {
    return undefined;
  }

  /** Called when a look has found news for the model, as the tick may then take long. */
  onNews(): void {}

  onTick(_tick: Tick): void {}
}

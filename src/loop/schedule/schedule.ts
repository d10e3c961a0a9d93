import type { Pace } from "../../events/facts.js";
import { Stopwatch } from "../../system/time/sleep.js";
import { Wakeup } from "../../system/time/wakeup.js";
import type { Tick } from "../tick.js";

/** When is the next tick? It sets no timer: the orchestrator does the sleeping. All times are on `clock`. */
export abstract class Schedule {
  abstract readonly pace: Pace;
  /** The least time between two ticks. */
  abstract readonly minGapMs: number;
  readonly startsAtOnce: boolean = false;
  /** Runs from the loop's start. */
  readonly clock = new Stopwatch();
  /** Rings when something other than the clock has moved `dueAt`. */
  readonly moved = new Wakeup();

  abstract dueAt(): number;

  /** Consumes the ticks that are due, or will be within `leadMs`, and says how many they were. */
  abstract take(leadMs?: number): number;

  /** Starts afresh after a pause. */
  abstract restart(): void;

  takeAhead(leadMs: number): number {
    return this.take(leadMs);
  }

  soonestTickAt(): number {
    return Math.max(this.clock.elapsed(), this.dueAt());
  }

  /** Whether a tick that should have come before `deadline` is still to run. */
  hasTickDueBy(deadline: number): boolean {
    return this.dueAt() < deadline;
  }

  onTick(_tick: Tick): void {}
}

import type { Pace } from "../../events/facts.js";
import { Bell } from "../../system/time/bell.js";
import { Stopwatch } from "../../system/time/sleep.js";
import type { Schedule, Tick } from "../parts.js";

/** Ticks when it is told to, but never faster than `gapMs`. Triggers that pile up merge. */
export class TriggerSchedule implements Schedule {
  readonly clock = new Stopwatch();
  readonly moved = new Bell();
  private waiting = 0;
  private lastTick = -Infinity;

  constructor(
    readonly pace: Pace,
    readonly gapMs: number,
  ) {}

  trigger(): void {
    if (this.waiting++ === 0) this.moved.ring();
  }

  dueAt(): number {
    return this.waiting > 0 ? this.lastTick + this.gapMs : Infinity;
  }

  take(): number {
    const count = this.waiting;
    [this.waiting, this.lastTick] = [0, this.clock.elapsed()];
    return count;
  }

  /** A tick that was paused while it waited for the model is still owed. */
  hear({ result }: Tick): void {
    if (result === "cancelled") this.trigger();
  }

  restart(): void {}
}

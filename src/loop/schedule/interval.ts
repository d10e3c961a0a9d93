import type { Pace } from "../../events/facts.js";
import { Stopwatch } from "../../system/time/sleep.js";
import type { Schedule } from "../parts.js";

/** Slots are multiples of the interval from one origin, so lateness never adds up. */
export class IntervalSchedule implements Schedule {
  readonly pace: Pace;
  readonly clock = new Stopwatch();
  private origin = 0;
  private slot = 0;

  constructor(readonly gapMs: number) {
    this.pace = { kind: "interval", ms: gapMs };
  }

  dueAt(): number {
    return this.origin + this.slot * this.gapMs;
  }

  take(leadMs = 0): number {
    // The grid starts with the first tick, however long that took to come.
    if (this.slot === 0) this.origin = this.clock.elapsed();
    const late = this.clock.elapsed() + leadMs - this.dueAt();
    const due = late < 0 ? 0 : 1 + (this.slot === 0 ? 0 : Math.floor(late / this.gapMs));
    this.slot += due;
    return due;
  }

  readonly takeAhead = this.take;

  restart(): void {
    [this.origin, this.slot] = [this.clock.elapsed(), 0];
  }
}

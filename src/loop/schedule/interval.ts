import type { Pace } from "../../events/facts.js";
import { Schedule } from "./schedule.js";

/** Ticks at multiples of the interval from one origin, so that delays never add up. */
export class IntervalSchedule extends Schedule {
  readonly pace: Pace;
  override readonly startsAtOnce = true;
  private origin = 0;
  private slot = 0;

  constructor(readonly minGapMs: number) {
    super();
    this.pace = { kind: "interval", ms: minGapMs };
  }

  dueAt(): number {
    return this.origin + this.slot * this.minGapMs;
  }

  take(leadMs = 0): number {
    const now = this.clock.elapsed();
    // The origin is the time of the first tick, however late that came.
    if (this.slot === 0 && now >= 0) {
      this.origin = now;
      this.slot = 1;
      return 1;
    }
    const lateMs = now + leadMs - this.dueAt();
    const due = lateMs < 0 ? 0 : 1 + Math.floor(lateMs / this.minGapMs);
    this.slot += due;
    return due;
  }

  restart(): void {
    this.origin = Math.max(0, this.clock.elapsed());
    this.slot = 0;
  }
}

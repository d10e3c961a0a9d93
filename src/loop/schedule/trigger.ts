import type { Pace } from "../../events/facts.js";
import type { Tick } from "../base/tick.js";
import { Schedule } from "./schedule.js";

/**
 * Ticks when it is triggered, but never more often than every `minGapMs`. Triggers that pile up merge into one tick.
 */
export class TriggerSchedule extends Schedule {
  private waiting = 0;
  private lastTick = -Infinity;

  constructor(
    readonly pace: Pace,
    readonly minGapMs: number,
  ) {
    super();
  }

  trigger(): void {
    this.waiting++;
    if (this.waiting === 1) this.moved.wake();
  }

  dueAt(): number {
    return this.waiting > 0 ? this.lastTick + this.minGapMs : Infinity;
  }

  take(): number {
    const count = this.waiting;
    this.waiting = 0;
    this.lastTick = this.clock.elapsed();
    return count;
  }

  /** A tick that was cancelled by a pause while it waited for the model is triggered again. */
  override onTick({ result }: Tick): void {
    if (result === "cancelled") this.trigger();
  }

  restart(): void {}
}

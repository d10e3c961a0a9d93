import type { Pace } from "../../events/facts.js";
import { Schedule } from "./schedule.js";

/** Ticks while a stream has lines ready, but never more often than every `minGapMs`. */
export class ReadySchedule extends Schedule {
  readonly pace: Pace;
  private isReady = false;
  private lastTick = -Infinity;
  private waitMs: number;

  /** The stream's last batches are only `minIntervalMs` apart, so that the loop can end soon. */
  constructor(
    readonly minGapMs: number,
    readonly minIntervalMs: number,
  ) {
    super();
    this.pace = { kind: "follow", ms: minGapMs };
    this.waitMs = minGapMs;
  }

  setReady(isReady: boolean): void {
    if (isReady === this.isReady) return;
    this.isReady = isReady;
    this.moved.wake();
  }

  /** Shortens the wait before the next tick, and only that one, to at most `ms`. */
  hurry(ms: number): void {
    this.waitMs = Math.min(this.waitMs, ms);
    this.moved.wake();
  }

  dueAt(): number {
    return this.isReady ? this.lastTick + this.waitMs : Infinity;
  }

  /** No tick is ever counted as missed, because lines wait in the backlog. */
  take(): number {
    this.lastTick = this.clock.elapsed();
    this.waitMs = this.minGapMs;
    return 0;
  }

  /**
   * Lines that wait at the deadline get a last tick without the full interval, but not sooner than the minimum
   * interval.
   */
  override hasTickDueBy(): boolean {
    return this.dueAt() - this.minGapMs + this.minIntervalMs <= this.clock.elapsed();
  }

  restart(): void {
    this.lastTick = -Infinity;
  }
}

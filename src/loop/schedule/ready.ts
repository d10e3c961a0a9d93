import type { Pace } from "../../events/facts.js";
import { EventSchedule } from "./event.js";

/** Ticks for as long as a stream has something ready, but never faster than `gapMs`. */
export class ReadySchedule extends EventSchedule {
  readonly pace: Pace;
  private isReady = false;
  private lastTick = -Infinity;
  private waitMs: number;

  /** `floorMs` paces the last batches, in place of the interval. */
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

  /** The next tick alone waits at most `ms` after the last. */
  hurry(ms: number): void {
    this.waitMs = Math.min(this.waitMs, ms);
    this.moved.wake();
  }

  dueAt(): number {
    return this.isReady ? this.lastTick + this.waitMs : Infinity;
  }

  /** Lines wait, so no tick is ever missed. */
  take(): number {
    this.lastTick = this.clock.elapsed();
    this.waitMs = this.minGapMs;
    return 0;
  }

  /** Lines that wait at the deadline do not wait out the interval, but they keep to the floor. */
  override hasTickDueBy(): boolean {
    return this.dueAt() - this.minGapMs + this.minIntervalMs <= this.clock.elapsed();
  }

  restart(): void {
    this.lastTick = -Infinity;
  }
}

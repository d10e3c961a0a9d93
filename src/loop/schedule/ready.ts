import type { Pace } from "../../events/facts.js";
import { Bell } from "../../system/time/bell.js";
import { Stopwatch } from "../../system/time/sleep.js";
import type { Schedule } from "../parts.js";

/** Ticks for as long as a stream has something ready, but never faster than `gapMs`. */
export class ReadySchedule implements Schedule {
  readonly clock = new Stopwatch();
  readonly moved = new Bell();
  readonly pace: Pace;
  private isReady = false;
  private lastTick = -Infinity;
  private waitMs: number;

  constructor(readonly gapMs: number) {
    this.pace = { kind: "follow", ms: gapMs };
    this.waitMs = gapMs;
  }

  setReady(isReady: boolean): void {
    if (isReady === this.isReady) return;
    this.isReady = isReady;
    this.moved.ring();
  }

  /** The next tick alone waits at most `ms` after the last. */
  hurry(ms: number): void {
    this.waitMs = Math.min(this.waitMs, ms);
    this.moved.ring();
  }

  dueAt(): number {
    return this.isReady ? this.lastTick + this.waitMs : Infinity;
  }

  /** Lines wait, so no tick is ever missed. */
  take(): number {
    [this.lastTick, this.waitMs] = [this.clock.elapsed(), this.gapMs];
    return 0;
  }

  restart(): void {
    this.lastTick = -Infinity;
  }
}

import { Stopwatch } from "../../system/sleep.js";
import type { Pace } from "../facts.js";
import type { Schedule, Tick } from "../parts.js";

/** Doubles its interval after each tick that brought nothing new, and falls back to the shortest on news. */
export class BackOffSchedule implements Schedule {
  readonly clock = new Stopwatch();
  private intervalMs: number;
  private lastTick = -Infinity;

  constructor(
    readonly gapMs: number,
    private readonly longestMs: number,
  ) {
    this.intervalMs = gapMs;
  }

  get pace(): Pace {
    return { kind: "back_off", fromMs: this.gapMs, toMs: this.longestMs, nowMs: this.intervalMs };
  }

  dueAt(): number {
    return Math.max(0, this.lastTick + this.intervalMs);
  }

  take(): number {
    const now = this.clock.elapsed();
    const due = this.lastTick === -Infinity ? 1 : Math.floor((now - this.lastTick) / this.intervalMs);
    this.lastTick = now;
    return due;
  }

  /** A failure says nothing about how fast things change. */
  hear({ result }: Tick, isNew: boolean): void {
    if (isNew) this.intervalMs = this.gapMs;
    else if (result === "ran" || result === "skipped") this.intervalMs = Math.min(2 * this.intervalMs, this.longestMs);
  }

  restart(): void {
    [this.intervalMs, this.lastTick] = [this.gapMs, -Infinity];
  }
}

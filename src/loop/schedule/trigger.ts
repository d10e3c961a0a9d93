import { unlessAborted } from "../../system/scope.js";
import { Stopwatch } from "../../system/sleep.js";
import type { Schedule } from "./interval.js";

/** Ticks when a launcher asks, but never faster than `gapMs`. Requests that pile up merge into the latest. */
export class TriggerSchedule implements Schedule {
  readonly clock = new Stopwatch();
  prompt = "";
  private waiting = 0;
  private lastTick = -Infinity;
  private wake = () => {};

  constructor(
    readonly label: string,
    readonly gapMs: number,
  ) {}

  trigger(prompt: string): void {
    this.waiting++;
    this.prompt = prompt;
    this.wake();
  }

  async awaitTrigger(signal: AbortSignal): Promise<void> {
    if (this.waiting > 0) return;
    const triggered = new Promise<void>((resolve) => {
      this.wake = resolve;
    });
    await unlessAborted(triggered, signal).catch(() => {});
  }

  dueAt(): number {
    return this.waiting > 0 ? this.lastTick + this.gapMs : Infinity;
  }

  take(): number {
    const count = this.waiting;
    this.waiting = 0;
    this.lastTick = this.clock.elapsed();
    return count;
  }

  restart(): void {}
}

import { formatDuration } from "../../system/duration.js";
import { Stopwatch } from "../../system/sleep.js";

/** Says when ticks are due. It sets no timer: the orchestrator does the sleeping. */
export interface Schedule {
  readonly label: string;
  /** The least time between two ticks. */
  readonly gapMs: number;
  /** Runs from the loop's start. */
  readonly clock: Stopwatch;
  /** When the next tick is due, on `clock`. */
  dueAt(): number;
  /** Consumes the ticks that are due, or will be within `leadMs`, and says how many they were. */
  take(leadMs?: number): number;
  /** Starts afresh after a pause. */
  restart(): void;
  /** For a schedule that a launcher drives: resolves once there is a tick to wait for, or on abort. */
  awaitTrigger?(signal: AbortSignal): Promise<void>;
  /** What the launcher last asked for. */
  readonly prompt?: string;
}

/** Slots are multiples of the interval from one origin, so lateness never adds up. */
export class IntervalSchedule implements Schedule {
  readonly label: string;
  readonly clock = new Stopwatch();
  private origin = 0;
  private slot = 0;

  constructor(readonly gapMs: number) {
    this.label = `every ${formatDuration(gapMs)}`;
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

  restart(): void {
    [this.origin, this.slot] = [this.clock.elapsed(), 0];
  }
}

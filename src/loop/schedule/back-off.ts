import type { Pace } from "../../events/facts.js";
import type { Tick } from "../base/tick.js";
import { Schedule } from "./schedule.js";

/** Doubles its interval after each tick with no news, and returns to the shortest interval on news. */
export class BackOffSchedule extends Schedule {
  override readonly startsAtOnce = true;
  private intervalMs: number;
  private lastTick = -Infinity;
  /** Whether the current tick was scheduled. It is false for one that the user added. */
  private wasDue = false;

  constructor(
    readonly minGapMs: number,
    private readonly longestMs: number,
    private readonly deadline = Infinity,
  ) {
    super();
    this.intervalMs = minGapMs;
  }

  get pace(): Pace {
    return { kind: "back_off", fromMs: this.minGapMs, toMs: this.longestMs, nowMs: this.intervalMs };
  }

  /**
   * The next tick is moved to just before the deadline if a long interval would skip past it and end the loop early.
   */
  dueAt(): number {
    const lastChance = this.lastTick + this.minGapMs < this.deadline ? this.deadline - 1 : Infinity;
    return Math.max(0, Math.min(this.lastTick + this.intervalMs, lastChance));
  }

  take(leadMs = 0): number {
    const now = this.clock.elapsed();
    const late = now + leadMs - this.dueAt();
    if (late < 0) return 0;
    const due = this.lastTick === -Infinity ? 1 : 1 + Math.floor(late / this.intervalMs);
    this.lastTick = now;
    this.wasDue = true;
    return due;
  }

  override onNews(): void {
    this.intervalMs = this.minGapMs;
  }

  /**
   * A failed tick leaves the interval as it is, because it says nothing about how often things change. Tool calls are
   * not news here, or a model that varies its commands would keep the loop at its most expensive pace.
   */
  override onTick({ result, hasSameResult, blip }: Tick): void {
    const isNew = (result === "ran" && !hasSameResult) || blip !== undefined;
    if (isNew && !this.wasDue) this.lastTick = this.clock.elapsed();
    if (isNew) this.intervalMs = this.minGapMs;
    else if (hasSameResult && this.wasDue) this.intervalMs = Math.min(2 * this.intervalMs, this.longestMs);
    this.wasDue = false;
  }

  restart(): void {
    this.intervalMs = this.minGapMs;
    this.lastTick = -Infinity;
  }
}

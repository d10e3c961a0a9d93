import { Cron } from "croner";
import type { Pace } from "../../events/facts.js";
import { messageOf, usageError } from "../../system/failure.js";
import { Schedule } from "./schedule.js";

// More than two minutes of the densest pattern, so that the sample holds its shortest gap.
const SAMPLED_TICKS = 130;
const MOST_COUNTED_TICKS = 1000;
/** By a field's position: seconds, minutes, hours, day, month, weekday and year. */
const HIGHEST = [59, 59, 23, 31, 12, 6, 9999];
const HOURS = 2;

/** Local-time slots. croner only does the calendar: it is never given a function to run. */
export class CronSchedule extends Schedule {
  readonly pace: Pace;
  readonly gapMs: number;
  private readonly cron: Cron;
  private readonly namesHours: boolean;
  private next: number;

  constructor(expression: string) {
    super();
    this.pace = { kind: "cron", expression };
    const fields = expression.trim().split(/\s+/);
    // Seconds are an optional first field.
    const firstPosition = fields.length > 5 ? 0 : 1;
    this.namesHours = (fields[HOURS - firstPosition] ?? "*") !== "*";
    try {
      // croner would take this for a one-off date.
      if (expression.includes(":")) throw new Error("write it like '0 9 * * 1-5'");
      this.cron = new Cron(fields.map((field, at) => withRanges(field, firstPosition + at)).join(" "));
      this.next = this.after(Date.now());
    } catch (error) {
      throw usageError(`invalid --cron "${expression}": ${messageOf(error).replace(/^Cron\w+: /, "")}`);
    }
    if (this.next === Infinity) throw usageError(`--cron "${expression}" never matches`);
    this.gapMs = this.shortestGap();
  }

  dueAt(): number {
    return this.clock.elapsed() + this.next - Date.now();
  }

  take(leadMs = 0): number {
    const now = Date.now() + leadMs;
    let due = 0;
    while (this.next <= now) {
      due++;
      this.next = this.after(due < MOST_COUNTED_TICKS ? this.next : now);
    }
    return due;
  }

  restart(): void {
    this.take();
  }

  private shortestGap(): number {
    let shortest = Infinity;
    let slot = this.next;
    for (let sampled = 0; sampled < SAMPLED_TICKS && slot < Infinity; sampled++) {
      const following = this.after(slot);
      shortest = Math.min(shortest, following - slot);
      slot = following;
    }
    return shortest;
  }

  // When clocks go back, "every half hour" runs through the repeated hour, but "1:00 and 1:30" must not.
  private after(time: number): number {
    let slot = this.cron.nextRun(new Date(time));
    while (slot && this.namesHours && isSecondPass(slot)) slot = this.cron.nextRun(slot);
    return slot?.getTime() ?? Infinity;
  }
}

// Several crons take `3/20` as `3-59/20`.
const withRanges = (field: string, position: number) =>
  field.replace(/(?<=^|,)(\w+)(?=\/)/g, `$1-${HIGHEST[position]}`);

// Setting a local time that occurs twice picks the first.
const isSecondPass = (slot: Date) => new Date(slot).setHours(slot.getHours()) < slot.getTime();

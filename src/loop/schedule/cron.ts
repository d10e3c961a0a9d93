import { Cron } from "croner";
import type { Pace } from "../../events/facts.js";
import { messageOf, usageError } from "../../system/failure.js";
import { type Missed, Schedule } from "./schedule.js";

// The sample covers over two minutes of the densest pattern, so that it contains the shortest gap.
const SAMPLED_TICKS = 130;
const MAX_COUNTED_TICKS = 1000;
/** These lists are indexed by field: seconds, minutes, hours, day, month, weekday and year. */
const HIGHEST = [59, 59, 23, 31, 12, 6, 9999];
const LOWEST = [0, 0, 0, 1, 1, 0, 0];
const NAMES = ["", "", "", "", "- JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC", "SUN MON TUE WED THU FRI SAT"];
const HOURS = 2;
const WEEKDAYS = 5;

/** Ticks at the local times that match a cron expression. croner only calculates them, and never runs anything. */
export class CronSchedule extends Schedule {
  readonly pace: Pace;
  readonly minGapMs: number;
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
      // croner would read an expression with a colon as a single date.
      if (expression.includes(":")) throw new Error("write it like '0 9 * * 1-5'");
      this.cron = new Cron(fields.map((field, index) => spelledOut(field, firstPosition + index)).join(" "));
      this.next = this.after(Date.now());
    } catch (error) {
      throw usageError(`invalid --cron "${expression}": ${messageOf(error).replace(/^Cron\w+: /, "")}`);
    }
    if (this.next === Infinity) throw usageError(`--cron "${expression}" never matches`);
    this.minGapMs = this.shortestGap();
  }

  dueAt(): number {
    return this.clock.elapsed() + this.next - Date.now();
  }

  take(leadMs = 0): number {
    const now = Date.now() + leadMs;
    let due = 0;
    while (this.next <= now) {
      due++;
      this.next = this.after(due < MAX_COUNTED_TICKS ? this.next : now);
    }
    return due;
  }

  restart(): void {
    this.take();
  }

  override passedSince(time: number): Missed | undefined {
    const firstAt = this.after(time);
    let count = 0;
    for (let slot = firstAt; slot < this.next && count < MAX_COUNTED_TICKS; slot = this.after(slot)) count++;
    return count > 0 ? { count, firstAt } : undefined;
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

  // Returns the next matching time. When clocks go back, "every half hour" runs through the repeated hour, but "1:00
  // and 1:30" must not.
  private after(time: number): number {
    let slot = this.cron.nextRun(new Date(time));
    while (slot && this.namesHours && isSecondPass(slot)) slot = this.cron.nextRun(slot);
    return slot?.getTime() ?? Infinity;
  }
}

const spelledOut = (field: string, position: number) =>
  withRanges(field, position).replace(/(?<=^|,)(\w+)-(\w+)(?:\/(\d+))?(?=,|$)/g, (range, from, to, step = 1) => {
    return wrappedRange(position, from, to, Number(step))?.join(",") ?? range;
  });

/** Lists the values of a range that wraps around, such as `23-7` or `FRI-MON`. Any other range is left to croner. */
function wrappedRange(position: number, fromWord: string, toWord: string, step: number): number[] | undefined {
  const lowest = LOWEST[position] ?? 0;
  const highest = HIGHEST[position] ?? 0;
  const names = NAMES[position]?.split(" ") ?? [];
  const numberOf = (word: string) => (/^\d+$/.test(word) ? Number(word) : names.indexOf(word.toUpperCase()));
  const from = numberOf(fromWord);
  const to = numberOf(toWord);
  const size = highest - lowest + 1;
  // Sunday is also 7.
  const isValid = to >= lowest && from <= highest + Number(position === WEEKDAYS) && step > 0;
  if (from <= to || !isValid || position > WEEKDAYS) return undefined;
  const values: number[] = [];
  for (let value = from; value <= to + size; value += step) values.push(lowest + ((value - lowest) % size));
  return values;
}

// Rewrites `3/20` as `3-59/20`, which is how several versions of cron read it.
const withRanges = (field: string, position: number) =>
  field.replace(/(?<=^|,)(\w+)(?=\/)/g, `$1-${HIGHEST[position]}`);

// Whether a time is the second occurrence of a repeated hour. `setHours` always picks the first.
const isSecondPass = (slot: Date) => new Date(slot).setHours(slot.getHours()) < slot.getTime();

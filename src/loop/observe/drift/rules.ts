import type { Measure } from "./measure.js";

// The rules for when a moving number breaks its pattern. Each takes `recent`, the value's last amounts, oldest first. A
// counter has only moved one way, and a gauge has moved both ways.

export const HISTORY_LENGTH = 16;
/** A range from fewer amounts than this is mostly chance. */
export const MIN_SAMPLES = 5;

export interface Range {
  low: number;
  high: number;
}

export function rangeOf(recent: number[], length = recent.length): Range {
  let low = Infinity;
  let high = -Infinity;
  for (let index = 0; index < length; index++) {
    const amount = recent[index] as number;
    if (amount < low) low = amount;
    if (amount > high) high = amount;
  }
  return { low, high };
}

export const stepsOf = (recent: number[]): number[] =>
  recent.slice(1).map((amount, index) => Math.abs(amount - (recent[index] as number)));

export const medianOf = (numbers: number[]): number => numbers.toSorted((a, b) => a - b)[numbers.length >> 1] ?? 0;

/** Returns 1 for a counter that has only risen, -1 for one that has only fallen, and 0 for a gauge. */
export function directionOf(recent: number[]): number {
  if (recent.length < MIN_SAMPLES - 1) return 0;
  const direction = Math.sign((recent.at(-1) as number) - (recent[0] as number));
  for (let index = 1; index < recent.length; index++) {
    if (((recent[index] as number) - (recent[index - 1] as number)) * direction < 0) return 0;
  }
  return direction;
}

/** Whether a counter has fallen to under half, or has reversed after moving one way for its whole history. */
export function hasReset(recent: number[], amount: number, direction: number): boolean {
  const last = recent.at(-1) as number;
  const hasTurned = (amount - last) * direction < 0;
  const hasHalved = amount < last / 2 && recent.length >= MIN_SAMPLES;
  return hasTurned && (hasHalved || recent.length === HISTORY_LENGTH);
}

/** Whether a counter has moved by ten times its longest step, allowing for a longer gap between looks (`gapRatio`). */
export function hasLeapt(recent: number[], amount: number, gapRatio: number): boolean {
  const step = Math.abs(amount - (recent.at(-1) as number)) / Math.max(1, gapRatio);
  return recent.every((earlier, index) => step > 10 * Math.abs(earlier - (recent[index - 1] ?? earlier)));
}

/**
 * Returns the largest step that counts as no movement: a tenth of the usual, because looking at a server often adds one
 * to its counters.
 */
export const smallStepOf = (recent: number[], gapRatio: number): number =>
  (medianOf(stepsOf(recent)) * Math.min(1, gapRatio)) / 10;

/**
 * Whether the value has stopped: its last three steps were small, and one more for each small step that it had earlier.
 */
export function hasStopped(recent: number[], smallStep: number): boolean {
  const areSmall = stepsOf(recent).map((step) => step <= smallStep);
  const running = areSmall.length - 1 - areSmall.lastIndexOf(false);
  const earlier = areSmall.filter(Boolean).length - running;
  return running >= 3 + earlier;
}

/**
 * Whether a gauge is outside its range by over three times the range's width, or has fallen to a quarter of a narrow
 * range.
 */
export function isFarOut(recent: number[], { amount, precision }: Measure): boolean {
  const { low, high } = rangeOf(recent);
  const distance = Math.max(low - amount, amount - high);
  if (distance <= 3 * precision) return false;
  const size = Math.max(high, -low);
  const margin = Math.max(3 * (high - low), size / 10);
  const youngMargin = Math.max(6 * (high - low), size);
  const hasCollapsed = low > high / 2 && amount < low / 4;
  return distance > (recent.length < MIN_SAMPLES ? youngMargin : margin) || hasCollapsed;
}

/** Leaves out the last three amounts, or a gauge that runs away would widen its own range as it goes. */
export const withoutLatest = (recent: number[]): number[] => recent.slice(0, Math.max(MIN_SAMPLES, recent.length - 3));

/** Whether the last three amounts, counting `amount`, have all stayed well to one side of the range before them. */
export function hasShifted(recent: number[], { amount, precision }: Measure): boolean {
  if (recent.length < MIN_SAMPLES + 3) return false;
  const { low, high } = rangeOf(recent, recent.length - 2);
  if (amount >= low && amount <= high) return false;
  const latest = rangeOf([...recent.slice(-2), amount]);
  const distance = Math.max(low - latest.high, latest.low - high);
  const margin = Math.max((high - low) / 2, Math.max(high, -low) / 20);
  return distance > 3 * precision && (distance > margin || (latest.low >= 0 && latest.high < low / 4));
}

/**
 * Whether a counter's last three steps, counting the one to `amount`, were each over three times as long as any before.
 */
export function hasSpedUp(recent: number[], amount: number, gapRatio: number): boolean {
  if (recent.length < MIN_SAMPLES + 3 || gapRatio > 1.5) return false;
  const firstStep = Math.abs((recent[1] as number) - (recent[0] as number));
  if (Math.abs(amount - (recent.at(-1) as number)) <= 3 * firstStep) return false;
  const steps = stepsOf([...recent, amount]);
  return Math.min(...steps.slice(-3)) > 3 * Math.max(...steps.slice(0, -3));
}

/**
 * Whether a gauge has returned to its `former` range: it is in or near that, and nearer to it than to its last amount.
 */
export function isBackIn(former: number[], recent: number[], amount: number): boolean {
  const { low, high } = rangeOf(former);
  const distance = Math.max(low - amount, amount - high, 0);
  return distance <= (high - low) / 2 && distance < Math.abs(amount - (recent.at(-1) as number));
}

/** Returns the larger amount divided by the smaller, ignoring signs. */
export const ratioOf = (one: number, other: number): number =>
  Math.max(Math.abs(one), Math.abs(other)) / Math.min(Math.abs(one), Math.abs(other));

/**
 * Whether the value has moved from `reported` in steps too small to notice. A counter must have done so slowly, as any
 * new one doubles.
 */
export function hasCrept(recent: number[], amount: number, reported: number): boolean {
  if (recent.length < MIN_SAMPLES) return false;
  if (directionOf(recent) > 0) return recent.length === HISTORY_LENGTH && (recent[0] as number) >= reported;
  return Math.abs(amount - reported) > 4 * Math.max(...stepsOf([...recent, amount]));
}

/**
 * Whether a timing is far outside its range. Timings vary widely, so it must be off by a factor of five once, or of two
 * three times.
 */
export function isFarOutForTiming(recent: number[], { amount, unit }: Measure): boolean {
  if (recent.length < MIN_SAMPLES || directionOf(recent) !== 0) return false;
  // A difference under 100 ms is ignored. A timing without a unit is assumed to be in milliseconds.
  const noticeable = unit === "s" ? 0.1 : 100;
  const isOutside = ({ low, high }: Range, times: number, time: number) =>
    time > Math.max(times * high, high + noticeable) || time < Math.min(low / times, low - noticeable);
  const before = rangeOf(recent.slice(0, -2));
  const staysOut =
    recent.length >= MIN_SAMPLES + 3 && [...recent.slice(-2), amount].every((time) => isOutside(before, 2, time));
  return staysOut || isOutside(rangeOf(recent), 5, amount);
}

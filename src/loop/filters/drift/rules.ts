import type { Measure } from "./measure.js";

// The rules for when a moving number breaks its pattern. Each takes `recent`, the value's last amounts, oldest first. A
// counter has only moved one way, and a gauge has moved both ways.

export const HISTORY_LENGTH = 16;
/** A range from fewer amounts than this is mostly chance. */
export const MIN_SAMPLES = 5;
/** This many amounts are enough for a range and three more to compare with it. */
export const SETTLED_LENGTH = MIN_SAMPLES + 3;
const MAX_STATES = 4;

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

const meanOf = (numbers: number[]) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;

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
  if (recent.length < SETTLED_LENGTH) return false;
  const { low, high } = rangeOf(recent, recent.length - 2);
  if (amount >= low && amount <= high) return false;
  const latest = rangeOf([...recent.slice(-2), amount]);
  const distance = Math.max(low - latest.high, latest.low - high);
  const margin = Math.max((high - low) / 2, Math.max(high, -low) / 20);
  return distance > 3 * precision && (distance > margin || (latest.low >= 0 && latest.high < low / 4));
}

/**
 * Whether a gauge has returned to its `former` range: it is in or near that, and nearer to it than to its last amount.
 */
export function isBackIn(former: number[], recent: number[], amount: number): boolean {
  const { low, high } = rangeOf(former);
  const distance = Math.max(low - amount, amount - high, 0);
  return distance <= (high - low) / 2 && distance < Math.abs(amount - (recent.at(-1) as number));
}

/** Whether two amounts differ by a factor. A disk that is 55% full can never double, so there the rest counts too. */
function isFar(before: number, now: number, { unit, precision }: Measure, factor: number): boolean {
  const isFilling = unit === "%" && now <= 100 && factor * (100 - now) <= 100 - before;
  const ratio = Math.abs(now / before);
  return Math.abs(now - before) > precision && (ratio >= factor || ratio <= 1 / factor || isFilling);
}

/**
 * Whether the value has left `reported` far behind: in steady steps, or on average, however wide its jitter. A counter
 * must have done so slowly, as any new one doubles.
 */
export function hasCrept(recent: number[], measure: Measure, reported: number, factor = 2): boolean {
  if (recent.length < MIN_SAMPLES || !isFar(reported, measure.amount, measure, factor)) return false;
  const isFull = recent.length === HISTORY_LENGTH;
  if (directionOf(recent) > 0) return isFull && (recent[0] as number) >= reported;
  const isSteady = Math.abs(measure.amount - reported) > 4 * Math.max(...stepsOf([...recent, measure.amount]));
  const mean = meanOf(recent.map(Math.abs));
  const isFarFromMean = (amount: number) => isFar(Math.abs(amount), mean, measure, 3);
  // An outlier is not reported, or the mean would at once be far from that.
  return isSteady || (isFull && isFarFromMean(reported) && !isFarFromMean(measure.amount));
}

/** A counter's mean step, and the mean time between the looks that showed those steps. */
export type Pace = { step: number; gap: number };

export const paceOf = (recent: number[], gaps: number[]): Pace => ({
  step: Math.abs((recent.at(-1) as number) - (recent[0] as number)) / (recent.length - 1),
  gap: meanOf(gaps.slice(1 - recent.length)),
});

/** A counter may rise with time or with our own looks, so its pace must be far off by both measures. */
export function hasPaceCrept(before: Pace, now: Pace, measure: Measure): boolean {
  const { low, high } = rangeOf([before.step, (before.step * now.gap) / before.gap]);
  return isFar(Math.min(Math.max(now.step, low), high), now.step, { ...measure, unit: "" }, 2.5);
}

/** Whether a value keeps returning to a few amounts, which makes it a state and no gauge. */
export function areStates(recent: number[], returnsNeeded?: number): boolean {
  let states = 0;
  let returns = 0;
  for (let index = 0; index < recent.length && states <= MAX_STATES; index++) {
    if (recent.indexOf(recent[index] as number) === index) states++;
    else if (recent[index] !== recent[index - 1]) returns++;
  }
  return states <= MAX_STATES && returns >= (returnsNeeded ?? Math.max(1, states - 1));
}

/** Whether `amount` is new to a set of states. If it stays for a second look, one earlier return makes a set. */
export function isNewState(recent: number[], amount: number): boolean {
  const firstSeen = recent.indexOf(amount);
  return firstSeen < 0 ? areStates(recent) : firstSeen === recent.length - 1 && areStates(recent.slice(0, -1), 1);
}

/**
 * Returns the earlier timings from which one is far off, if it is. Timings vary widely, so that takes a factor of five
 * once, or of two three times, or of two in the median since it was last `reported`.
 */
export function pastFarFromTiming(recent: number[], { amount, unit }: Measure, reported: number): number[] | undefined {
  if (recent.length < MIN_SAMPLES) return undefined;
  // A difference under 100 ms is ignored. A timing without a unit is assumed to be in milliseconds.
  const noticeable = unit === "s" ? 0.1 : 100;
  const isOutside = ({ low, high }: Range, times: number, time: number) =>
    time > Math.max(times * high, high + noticeable) || time < Math.min(low / times, low - noticeable);
  const before = rangeOf(recent.slice(0, -2));
  const staysOut =
    recent.length >= SETTLED_LENGTH && [...recent.slice(-2), amount].every((time) => isOutside(before, 2, time));
  if (staysOut || isOutside(rangeOf(recent), 5, amount)) return withoutLatest(recent);
  return isOutside(rangeOf([reported]), 2, medianOf(recent)) ? [reported] : undefined;
}

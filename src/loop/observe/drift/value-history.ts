import type { Measure } from "./measure.js";
import * as rules from "./rules.js";
import { HISTORY_LENGTH, MIN_SAMPLES } from "./rules.js";

/** A value is ignored once it has moved on this many more looks than it has stood still. */
const MOVES_TO_LEARN = { atFirst: 2, afterStandingStill: 4, again: 1 };

/** The way in which an ignored value broke its pattern. `recent` holds its amounts before that. */
export interface PatternBreak {
  rule: "resumed" | "reset" | "leapt" | "stalled" | "left" | "emptied" | "crept" | "rested";
  recent: number[];
}

/**
 * What has been learned about the value at one position in the output, from its first change on. These fields are saved
 * as they are.
 */
export interface ValueHistory {
  /**
   * This falls with each move and rises with each look without one. At 0 the value is ignored, and until then any
   * change is news.
   */
  movesToGo: number;
  hasStoodStill: boolean;
  /** The value has been ignored for some time before, so it is ignored again sooner. */
  isKnown: boolean;
  /** The value is not a number, but something like an id or a nonce. */
  isToken: boolean;
  /** The unit of the last value. It is absent if that was not a number. */
  unit?: string;
  /** The number of the look in which the value last became ignored. */
  learnedIn: number;
  hasEmptied: boolean;
  recent: number[];
  /** A gauge's amounts from before it left their range, kept until it has a new range. */
  former?: number[];
  /** The last amounts of a duration, kept for as long as --ignore-noise explains every move. */
  timings?: number[];
  /** The last amounts of a value that is taken for a token, kept for as long as each of them was a number. */
  numbers?: number[];
  /** The value's amount when it was last news. */
  reported: number;
}

/** What one look shows of one value. */
export interface Observation {
  look: number;
  hasMoved: boolean;
  /** The value as a number. It is undefined for any other value, such as an id. */
  measure: Measure | undefined;
  /** The time since the last look, as a multiple of the usual. */
  gapRatio: number;
}

export const isIgnored = ({ movesToGo }: ValueHistory): boolean => movesToGo === 0;

export function newHistory(stillLooks: number, first: Measure | undefined): ValueHistory {
  const { atFirst, afterStandingStill } = MOVES_TO_LEARN;
  const hasStoodStill = stillLooks > 0;
  return {
    movesToGo: hasStoodStill ? afterStandingStill : atFirst,
    hasStoodStill,
    isKnown: false,
    isToken: false,
    unit: first?.unit,
    learnedIn: 0,
    hasEmptied: false,
    recent: hasStoodStill ? [] : [first?.amount ?? 0],
    former: undefined,
    timings: undefined,
    numbers: undefined,
    reported: 0,
  };
}

export function observe(history: ValueHistory, observation: Observation): PatternBreak | undefined {
  history.hasStoodStill ||= !observation.hasMoved;
  // Programs print a zero without its unit.
  const isZero = observation.measure?.amount === 0 && history.unit !== undefined;
  const measure = isZero || observation.measure?.unit === history.unit ? observation.measure : undefined;
  if (!isZero) history.unit = observation.measure?.unit;
  if (!isIgnored(history)) return learn(history, observation, measure);
  if (history.isToken) return observeToken(history, observation, measure);
  if (measure) return observeNumber(history, measure, observation.gapRatio);
  makeExact(history);
  return undefined;
}

/**
 * Handles a move that --ignore-noise explains. It does not count toward ignoring the value, or an age that resets would
 * be hidden.
 */
export function observeTiming(history: ValueHistory, measure: Measure | undefined): PatternBreak | undefined {
  if (!measure) return undefined;
  const { timings = [] } = history;
  const isFarOut = rules.isFarOutForTiming(timings, measure);
  history.movesToGo = Math.min(history.movesToGo + 1, MOVES_TO_LEARN.afterStandingStill);
  history.timings = isFarOut ? [] : timings;
  pushRecent(history.timings, measure.amount);
  return isFarOut ? { rule: "left", recent: rules.withoutLatest(timings) } : undefined;
}

function learn(
  history: ValueHistory,
  { hasMoved, look }: Observation,
  measure: Measure | undefined,
): PatternBreak | undefined {
  if (!hasMoved) {
    history.movesToGo = Math.min(history.movesToGo + 1, maxMovesToGo(history));
    return undefined;
  }
  history.isToken ||= !measure;
  history.movesToGo--;
  history.timings = undefined;
  pushRecent(history.recent, measure?.amount ?? 0);
  if (!isIgnored(history)) return undefined;
  // Only the last moves are kept, because earlier ones may be long ago.
  history.recent.splice(0, history.recent.length - MOVES_TO_LEARN.afterStandingStill);
  const stoodAt = history.reported;
  history.reported = measure?.amount ?? 0;
  if (history.isKnown && !history.isToken) return { rule: "resumed", recent: [stoodAt] };
  history.learnedIn = look;
  return undefined;
}

function observeToken(history: ValueHistory, { hasMoved }: Observation, measure: Measure | undefined): undefined {
  if (hasMoved) pushRecent(history.recent, 0);
  else makeExact(history);
  history.numbers = hasMoved && measure ? [...(history.numbers ?? []), measure.amount] : undefined;
  if (!measure || history.numbers?.length !== MIN_SAMPLES) return;
  // One odd value had made this number pass for a token, and a token's size is never news, so it becomes a number
  // again.
  history.isToken = false;
  history.recent = history.numbers;
  history.numbers = undefined;
  history.reported = measure.amount;
}

function observeNumber(history: ValueHistory, measure: Measure, gapRatio: number): PatternBreak | undefined {
  const { recent, reported } = history;
  const { amount } = measure;
  const direction = rules.directionOf(recent);
  const rule = brokenRule(history, measure, direction, gapRatio);
  history.hasEmptied ||= amount === 0;
  if (rule) {
    history.reported = amount;
    resetAfterBreak(history, rule, measure);
    return { rule, recent: pastOf(rule, recent, reported) };
  }
  pushRecent(history.recent, amount);
  if (recent.length >= MIN_SAMPLES) history.former = undefined;
  return stopIfStill(history, direction, gapRatio);
}

function brokenRule(
  history: ValueHistory,
  measure: Measure,
  direction: number,
  gapRatio: number,
): PatternBreak["rule"] | undefined {
  const { recent, former, reported } = history;
  const { amount } = measure;
  const pauseCancelled = direction !== 0 && (amount - (recent.at(-1) as number)) * direction >= 0;
  if (rules.hasReset(recent, amount, direction)) return "reset";
  if (amount === 0 && !history.hasEmptied && !recent.includes(0)) return "emptied";
  if (pauseCancelled && (rules.hasLeapt(recent, amount, gapRatio) || rules.hasSpedUp(recent, amount, gapRatio)))
    return "leapt";
  if (!pauseCancelled && amount !== reported && hasLeftRange(recent, measure)) return "left";
  if (former && rules.isBackIn(former, recent, amount)) return "left";
  // A disk that is 55% full can never double, so a percentage also counts when the rest has halved.
  const isFilling = measure.unit === "%" && direction > 0 && amount <= 100 && 100 - amount <= (100 - reported) / 2;
  const hasDoubled = rules.ratioOf(amount, reported) >= 2 || isFilling;
  return hasDoubled && rules.hasCrept(recent, amount, reported) ? "crept" : undefined;
}

const hasLeftRange = (recent: number[], measure: Measure): boolean =>
  rules.isFarOut(rules.withoutLatest(recent), measure) || rules.hasShifted(recent, measure);

function pastOf(rule: PatternBreak["rule"], recent: number[], reported: number): number[] {
  if (rule === "crept") return [reported];
  return rule === "left" ? rules.withoutLatest(recent) : recent;
}

/**
 * Reports a value that has moved halfway to creeping, so that it goes with another one's creep and not in a later call.
 */
export function checkPartialCreep(history: ValueHistory): PatternBreak | undefined {
  const { recent, reported } = history;
  const amount = recent.at(-1) ?? reported;
  const isOnItsWay = isIgnored(history) && rules.ratioOf(amount, reported) >= 1.5;
  if (!isOnItsWay || !rules.hasCrept(recent, amount, reported)) return undefined;
  history.reported = amount;
  return { rule: "crept", recent: [reported] };
}

/** Resets a value's history after a break, and keeps the part that still describes it. */
function resetAfterBreak(history: ValueHistory, rule: PatternBreak["rule"], measure: Measure): void {
  const { recent, former } = history;
  const { amount } = measure;
  const last = recent.at(-1) as number;
  const earlier = rules.withoutLatest(recent);
  const isElsewhere = rule !== "crept" && recent.length >= MIN_SAMPLES && hasLeftRange(recent, measure);
  history.former = undefined;
  if (rule === "reset" && amount < last / 2) {
    // A counter that has reset is expected to continue at its old pace.
    history.recent = recent.map((earlier) => earlier - last + amount);
  } else if (rule === "leapt") {
    history.recent = [amount];
  } else if (former && rules.isBackIn(former, recent, amount)) {
    history.recent = [...former, amount];
  } else if (isElsewhere) {
    history.recent = [amount];
    history.former = earlier;
  } else {
    history.recent = [...recent.slice(1 - HISTORY_LENGTH), amount];
    history.former = former;
  }
}

/**
 * Checks whether an ignored value has stopped. A counter that stops is news; a gauge that stops is compared exactly
 * again.
 */
function stopIfStill(history: ValueHistory, direction: number, gapRatio: number): PatternBreak | undefined {
  const { recent } = history;
  const last = recent.at(-1) as number;
  const observation = Math.abs(last - (recent.at(-2) as number));
  const isCounter = direction !== 0 && recent.length >= MIN_SAMPLES + 3;
  // Most looks return here, because their step is not small compared with the mean.
  const meanStep = Math.abs(last - (recent[0] as number)) / recent.length;
  if (observation > (isCounter ? meanStep / 2 : 0)) return undefined;

  const smallStep = isCounter ? rules.smallStepOf(recent, gapRatio) : 0;
  if (!rules.hasStopped(recent, smallStep)) return undefined;
  const trickle = recent.slice(-4);
  history.reported = last;
  if (trickle[0] === last) makeExact(history);
  else history.recent = trickle;
  return { rule: isCounter ? "stalled" : "rested", recent: recent.slice(0, -3) };
}

function makeExact(history: ValueHistory): void {
  history.isKnown ||= history.recent.length >= MIN_SAMPLES + 3 || history.former !== undefined;
  history.movesToGo = maxMovesToGo(history);
  history.isToken = false;
  history.recent = [];
  history.former = undefined;
}

const maxMovesToGo = ({ isKnown }: ValueHistory) =>
  isKnown ? MOVES_TO_LEARN.again : MOVES_TO_LEARN.afterStandingStill;

function pushRecent(recent: number[], amount: number): void {
  if (recent.length === HISTORY_LENGTH) recent.shift();
  recent.push(amount);
}

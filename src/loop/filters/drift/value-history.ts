import { LOOKS_TO_STAND_STILL } from "../noise/is-noise.js";
import type { Measure } from "./measure.js";
import * as rules from "./rules.js";
import { HISTORY_LENGTH, MIN_SAMPLES, SETTLED_LENGTH } from "./rules.js";

/** A value is ignored once it has moved on this many more looks than it has stood still. */
const MOVES_TO_LEARN = { atFirst: 2, afterStandingStill: 4, again: 1 };

/** The way in which an ignored value broke its pattern. `recent` holds the amounts that it is compared with. */
export interface PatternBreak {
  rule:
    | "resumed"
    | "reset"
    | "leapt"
    | "stalled"
    | "paced"
    | "left"
    | "emptied"
    | "crept"
    | "rested"
    | "new"
    | "crossed";
  recent: number[];
}

/** What has been learned about one value of the output, from its first change on. It is saved as it is. */
export interface ValueHistory {
  /** This falls with each move and rises with each look without one. Until it is 0, any change is news. */
  movesToGo: number;
  hasStoodStill: boolean;
  /** How many of the last looks in a row have shown no move. */
  stillLooks: number;
  /** The value has been ignored for some time before, so it is ignored again sooner. */
  isKnown: boolean;
  /** The value is not a number, but something like an id or a nonce. */
  isToken: boolean;
  /** How many of the last looks in a row have shown a number in the same unit. */
  numberLooks: number;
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
  /** The value's amount when it was last news. */
  reported: number;
  /** A counter's pace just after it was last news. */
  reportedPace?: rules.Pace;
  /** This is set while the value is near a number in the prompt. */
  crossing?: { looksNeeded: number; looksAcross: number; calmLooks: number };
}

/** What one look shows of one value. */
export interface Observation {
  look: number;
  hasMoved: boolean;
  /** The value as a number. It is undefined for any other value, such as an id. */
  measure: Measure | undefined;
  /** The measure's amount, or else a checksum, by which a token is known when it comes back. */
  amount: number;
  /** The time since the last look, as a multiple of the usual. */
  gapRatio: number;
  /** The times between the last few looks. */
  gaps: number[];
}

export const isIgnored = ({ movesToGo }: ValueHistory): boolean => movesToGo === 0;

export const isStandingStill = ({ stillLooks }: ValueHistory): boolean => stillLooks + 1 >= LOOKS_TO_STAND_STILL;

export function newHistory(stillLooks: number, first: Observation): ValueHistory {
  const hasStoodStill = stillLooks > 0;
  return {
    movesToGo: hasStoodStill ? MOVES_TO_LEARN.afterStandingStill : MOVES_TO_LEARN.atFirst,
    hasStoodStill,
    stillLooks,
    isKnown: false,
    isToken: false,
    numberLooks: 0,
    unit: first.measure?.unit,
    learnedIn: 0,
    hasEmptied: false,
    recent: hasStoodStill ? [] : [first.amount],
    former: undefined,
    timings: undefined,
    reported: first.amount,
    reportedPace: undefined,
  };
}

export function observe(history: ValueHistory, observation: Observation): PatternBreak | undefined {
  // Programs print a zero without its unit.
  const isZero = observation.measure?.amount === 0 && history.unit !== undefined;
  const measure = isZero || observation.measure?.unit === history.unit ? observation.measure : undefined;
  if (!isZero) history.unit = observation.measure?.unit;
  history.hasStoodStill ||= !observation.hasMoved;
  history.numberLooks = measure ? history.numberLooks + 1 : 0;
  if (!isIgnored(history)) return learn(history, observation, measure);
  if (history.isToken) return observeToken(history, observation);
  if (measure) return observeNumber(history, measure, observation);
  makeExact(history);
  return undefined;
}

/**
 * Handles a move that --ignore-noise explains, with its measure if it is a timing. It does not count toward ignoring the
 * value, or an age that resets would be hidden.
 */
export function observeNoise(history: ValueHistory, timing: Measure | undefined): PatternBreak | undefined {
  history.movesToGo = Math.min(history.movesToGo + 1, MOVES_TO_LEARN.afterStandingStill);
  if (!timing) return undefined;
  const { timings = [] } = history;
  if (timings.length === MIN_SAMPLES) history.reported = rules.medianOf(timings);
  const past = rules.pastFarFromTiming(timings, timing, history.reported);
  history.timings = past ? [] : timings;
  pushRecent(history.timings, timing.amount);
  return past && { rule: "left", recent: past };
}

function learn(history: ValueHistory, observation: Observation, measure?: Measure): PatternBreak | undefined {
  if (!observation.hasMoved) {
    history.movesToGo = Math.min(history.movesToGo + 1, maxMovesToGo(history));
    return undefined;
  }
  history.isToken ||= !measure;
  history.movesToGo--;
  history.timings = undefined;
  pushRecent(history.recent, observation.amount);
  if (!isIgnored(history)) return undefined;
  // Of a counter or a gauge only the last moves are kept, because earlier ones may be long ago.
  if (!rules.areStates(history.recent)) history.recent = history.recent.slice(-MOVES_TO_LEARN.afterStandingStill);
  const stoodAt = history.reported;
  markReported(history, observation.amount);
  if (history.isKnown && !history.isToken) return { rule: "resumed", recent: [stoodAt] };
  history.learnedIn = observation.look;
  return undefined;
}

function observeToken(history: ValueHistory, { hasMoved, amount }: Observation): PatternBreak | undefined {
  const isNew = hasMoved && rules.isNewState(history.recent, amount);
  const restsElsewhere = !hasMoved && amount !== history.reported;
  if (hasMoved) pushRecent(history.recent, amount);
  else makeExact(history);
  // One odd value can make a number pass for a token, and a token's size is never news, so it becomes a number again.
  const isNumberAgain = history.isToken && history.numberLooks >= MIN_SAMPLES;
  if (isNumberAgain) {
    history.isToken = false;
    history.recent = history.recent.slice(-MIN_SAMPLES);
  }
  if (isNew || !history.isToken) markReported(history, amount);
  return isNew || restsElsewhere ? { rule: isNew ? "new" : "rested", recent: [] } : undefined;
}

function observeNumber(history: ValueHistory, measure: Measure, observation: Observation): PatternBreak | undefined {
  const { recent, reported } = history;
  const { amount } = measure;
  const direction = rules.directionOf(recent);
  const rule = brokenRule(history, measure, direction, observation.gapRatio);
  history.hasEmptied ||= amount === 0;
  if (rule) {
    markReported(history, amount);
    resetAfterBreak(history, rule, measure);
    return { rule, recent: pastOf(rule, recent, reported) };
  }
  pushRecent(history.recent, amount);
  if (recent.length >= MIN_SAMPLES) history.former = undefined;
  return stopIfStill(history, direction, observation.gapRatio) ?? checkPace(history, measure, observation.gaps);
}

function brokenRule(history: ValueHistory, measure: Measure, direction: number, gapRatio: number) {
  const { recent, former, reported } = history;
  const { amount } = measure;
  const keepsDirection = direction !== 0 && (amount - (recent.at(-1) as number)) * direction >= 0;
  if (rules.hasReset(recent, amount, direction)) return "reset";
  if (amount === 0 && !history.hasEmptied && !recent.includes(0)) return "emptied";
  if (keepsDirection && rules.hasLeapt(recent, amount, gapRatio)) return "leapt";
  if (!keepsDirection && amount !== reported && hasLeftRange(recent, measure)) return "left";
  if (former && rules.isBackIn(former, recent, amount)) return "left";
  if (amount !== reported && rules.isNewState(recent, amount)) return "new";
  return rules.hasCrept(recent, measure, reported) ? "crept" : undefined;
}

const hasLeftRange = (recent: number[], measure: Measure): boolean =>
  rules.isFarOut(rules.withoutLatest(recent), measure) || rules.hasShifted(recent, measure);

function pastOf(rule: PatternBreak["rule"], recent: number[], reported: number): number[] {
  if (rule === "crept") return [reported];
  return rule === "left" ? rules.withoutLatest(recent) : recent;
}

/** Reports a value that is halfway to creeping, so that it goes with another one's creep and not in a later call. */
export function checkPartialCreep(history: ValueHistory, measure: Measure | undefined): PatternBreak | undefined {
  const { recent, reported, isToken } = history;
  if (!measure || isToken || !isIgnored(history) || !rules.hasCrept(recent, measure, reported, 1.5)) return undefined;
  markReported(history, measure.amount);
  return { rule: "crept", recent: [reported] };
}

function checkPace(history: ValueHistory, measure: Measure, gaps: number[]): PatternBreak | undefined {
  const { recent } = history;
  if (recent.length < SETTLED_LENGTH || rules.directionOf(recent) === 0) return undefined;
  const pace = rules.paceOf(recent, gaps);
  history.reportedPace ??= pace;
  const before = history.reportedPace;
  if (!rules.hasPaceCrept(before, pace, measure)) return undefined;
  // Earlier steps are dropped, or the mean would double once more as they leave.
  history.recent = recent.slice(-4);
  markReported(history, measure.amount);
  return { rule: "paced", recent: [before.step, rules.paceOf(history.recent, gaps).step] };
}

/** Resets a value's history after a break, and keeps the part that still describes it. */
function resetAfterBreak(history: ValueHistory, rule: PatternBreak["rule"], measure: Measure): void {
  const { recent, former } = history;
  const { amount } = measure;
  const last = recent.at(-1) as number;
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
    history.former = rules.withoutLatest(recent);
  } else {
    history.recent = [...recent.slice(1 - HISTORY_LENGTH), amount];
    history.former = former;
  }
}

/** A counter that stops is news, and so is any other value that stops elsewhere than it was last reported. */
function stopIfStill(history: ValueHistory, direction: number, gapRatio: number): PatternBreak | undefined {
  const { recent, reported } = history;
  const last = recent.at(-1) as number;
  const step = Math.abs(last - (recent.at(-2) as number));
  const isCounter = direction !== 0 && recent.length >= SETTLED_LENGTH;
  // Most looks return here, because their step is not small compared with the mean.
  const meanStep = Math.abs(last - (recent[0] as number)) / recent.length;
  if (step > (isCounter ? meanStep / 2 : 0)) return undefined;

  const smallStep = isCounter ? rules.smallStepOf(recent, gapRatio) : 0;
  if (!rules.hasStopped(recent, smallStep)) return undefined;
  const trickle = recent.slice(-4);
  markReported(history, last);
  if (trickle[0] === last) makeExact(history);
  else history.recent = trickle;
  if (!isCounter && last === reported) return undefined;
  return { rule: isCounter ? "stalled" : "rested", recent: recent.slice(0, -3) };
}

function markReported(history: ValueHistory, amount: number): void {
  history.reported = amount;
  history.reportedPace = undefined;
}

/** A value's states are kept, so that a new one is still news when it starts to move again. */
function makeExact(history: ValueHistory): void {
  const { recent } = history;
  history.isKnown ||= recent.length >= SETTLED_LENGTH || history.former !== undefined;
  history.movesToGo = maxMovesToGo(history);
  history.isToken = false;
  history.recent = rules.areStates(recent) ? recent.filter((amount, index) => amount !== recent[index - 1]) : [];
  history.former = undefined;
}

const maxMovesToGo = ({ isKnown }: ValueHistory) =>
  isKnown ? MOVES_TO_LEARN.again : MOVES_TO_LEARN.afterStandingStill;

function pushRecent(recent: number[], amount: number): void {
  if (recent.length === HISTORY_LENGTH) recent.shift();
  recent.push(amount);
}

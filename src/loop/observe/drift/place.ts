import type { Measure } from "./measure.js";
import * as rules from "./rules.js";
import { ENOUGH, MEMORY } from "./rules.js";

/** How many more moves than still looks it takes to be set aside. */
const MOVES_TO_LEARN = { atFirst: 2, afterStandingStill: 4, again: 1 };

/** Why a value is news, other than for being exact. `recent` is how it had moved until then. */
export interface Break {
  rule: "resumed" | "reset" | "leapt" | "stalled" | "left" | "emptied" | "crept" | "rested";
  recent: number[];
}

/** The memory of one value's place in the output. It starts when the value first changes. */
export interface Place {
  /** Counts down with each move and up with each still look. At 0 the value is set aside, and until then it is exact. */
  movesToGo: number;
  hasStoodStill: boolean;
  /** It was set aside for some time, and so is again sooner. */
  isKnown: boolean;
  isToken: boolean;
  /** Of its last value. Absent if that was no number. */
  unit?: string;
  /** The number of the look in which it was last set aside. */
  learnedIn: number;
  hasEmptied: boolean;
  recent: number[];
  /** A gauge's amounts before it left their range, until it has found a new one. */
  former?: number[];
  /** Its last amounts, for as long as --ignore-noise explains every move. */
  timings?: number[];
  /** What a token has read as, for as long as that was a number each time. */
  numbers?: number[];
  /** Its amount when it was last news. */
  reported: number;
}

/** What one look shows at a place. */
export interface Step {
  look: number;
  hasMoved: boolean;
  /** Absent for a token. */
  measure: Measure | undefined;
  /** The time since the last look, as a multiple of the usual. */
  stretch: number;
}

export const isSetAside = ({ movesToGo }: Place): boolean => movesToGo === 0;

export function newPlace(stillLooks: number, first: Measure | undefined): Place {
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

export function see(place: Place, step: Step): Break | undefined {
  place.hasStoodStill ||= !step.hasMoved;
  // Programs print a zero without its unit.
  const isZero = step.measure?.amount === 0 && place.unit !== undefined;
  const measure = isZero || step.measure?.unit === place.unit ? step.measure : undefined;
  if (!isZero) place.unit = step.measure?.unit;
  if (!isSetAside(place)) return learn(place, step, measure);
  if (place.isToken) return seeToken(place, step, measure);
  if (measure) return seeNumber(place, measure, step.stretch);
  makeExact(place);
  return undefined;
}

/** For a move that --ignore-noise explains. It teaches nothing, or each restart of an age would. */
export function seeTiming(place: Place, measure: Measure | undefined): Break | undefined {
  if (!measure) return undefined;
  const { timings = [] } = place;
  const isFarOut = rules.isFarOutForTiming(timings, measure);
  place.movesToGo = Math.min(place.movesToGo + 1, MOVES_TO_LEARN.afterStandingStill);
  place.timings = isFarOut ? [] : timings;
  remember(place.timings, measure.amount);
  return isFarOut ? { rule: "left", recent: rules.settledOf(timings) } : undefined;
}

function learn(place: Place, { hasMoved, look }: Step, measure: Measure | undefined): Break | undefined {
  if (!hasMoved) {
    place.movesToGo = Math.min(place.movesToGo + 1, mostMovesToGo(place));
    return undefined;
  }
  place.isToken ||= !measure;
  place.movesToGo--;
  place.timings = undefined;
  remember(place.recent, measure?.amount ?? 0);
  if (!isSetAside(place)) return undefined;
  // Earlier moves may lie long ago.
  place.recent.splice(0, place.recent.length - MOVES_TO_LEARN.afterStandingStill);
  const stoodAt = place.reported;
  place.reported = measure?.amount ?? 0;
  if (place.isKnown && !place.isToken) return { rule: "resumed", recent: [stoodAt] };
  place.learnedIn = look;
  return undefined;
}

function seeToken(place: Place, { hasMoved }: Step, measure: Measure | undefined): undefined {
  if (hasMoved) remember(place.recent, 0);
  else makeExact(place);
  place.numbers = hasMoved && measure ? [...(place.numbers ?? []), measure.amount] : undefined;
  if (!measure || place.numbers?.length !== ENOUGH) return;
  // One odd value had made a number pass for a token, whose size would never be news.
  place.isToken = false;
  place.recent = place.numbers;
  place.numbers = undefined;
  place.reported = measure.amount;
}

function seeNumber(place: Place, measure: Measure, stretch: number): Break | undefined {
  const { recent, reported } = place;
  const { amount } = measure;
  const direction = rules.directionOf(recent);
  const rule = brokenRule(place, measure, direction, stretch);
  place.hasEmptied ||= amount === 0;
  if (rule) {
    place.reported = amount;
    startAnew(place, rule, measure);
    return { rule, recent: pastOf(rule, recent, reported) };
  }
  remember(place.recent, amount);
  if (recent.length >= ENOUGH) place.former = undefined;
  return stopIfStill(place, direction, stretch);
}

function brokenRule(place: Place, measure: Measure, direction: number, stretch: number): Break["rule"] | undefined {
  const { recent, former, reported } = place;
  const { amount } = measure;
  const pauseCancelled = direction !== 0 && (amount - (recent.at(-1) as number)) * direction >= 0;
  if (rules.hasReset(recent, amount, direction)) return "reset";
  if (amount === 0 && !place.hasEmptied && !recent.includes(0)) return "emptied";
  if (pauseCancelled && (rules.hasLeapt(recent, amount, stretch) || rules.hasSpedUp(recent, amount, stretch)))
    return "leapt";
  if (!pauseCancelled && amount !== reported && hasLeftRange(recent, measure)) return "left";
  if (former && rules.isBackIn(former, recent, amount)) return "left";
  // A disk that is 55% full can never double, but what is left of it can halve.
  const isFilling = measure.unit === "%" && direction > 0 && amount <= 100 && 100 - amount <= (100 - reported) / 2;
  const hasDoubled = rules.ratioOf(amount, reported) >= 2 || isFilling;
  return hasDoubled && rules.hasCrept(recent, amount, reported) ? "crept" : undefined;
}

const hasLeftRange = (recent: number[], measure: Measure): boolean =>
  rules.isFarOut(rules.settledOf(recent), measure) || rules.hasShifted(recent, measure);

function pastOf(rule: Break["rule"], recent: number[], reported: number): number[] {
  if (rule === "crept") return [reported];
  return rule === "left" ? rules.settledOf(recent) : recent;
}

/** When one value has crept, those that are well on their way are told with it, and not one by one. */
export function creepAlong(place: Place): Break | undefined {
  const { recent, reported } = place;
  const amount = recent.at(-1) ?? reported;
  const isOnItsWay = isSetAside(place) && rules.ratioOf(amount, reported) >= 1.5;
  if (!isOnItsWay || !rules.hasCrept(recent, amount, reported)) return undefined;
  place.reported = amount;
  return { rule: "crept", recent: [reported] };
}

/** What is still worth remembering after a break. */
function startAnew(place: Place, rule: Break["rule"], measure: Measure): void {
  const { recent, former } = place;
  const { amount } = measure;
  const last = recent.at(-1) as number;
  const settled = rules.settledOf(recent);
  const isElsewhere = rule !== "crept" && recent.length >= ENOUGH && hasLeftRange(recent, measure);
  place.former = undefined;
  if (rule === "reset" && amount < last / 2) {
    // It will go on at its old pace.
    place.recent = recent.map((earlier) => earlier - last + amount);
  } else if (rule === "leapt") {
    place.recent = [amount];
  } else if (former && rules.isBackIn(former, recent, amount)) {
    place.recent = [...former, amount];
  } else if (isElsewhere) {
    place.recent = [amount];
    place.former = settled;
  } else {
    place.recent = [...recent.slice(1 - MEMORY), amount];
    place.former = former;
  }
}

/** A counter that stops is news. A gauge that stops is exact again, and so is news if it differs from what was told. */
function stopIfStill(place: Place, direction: number, stretch: number): Break | undefined {
  const { recent } = place;
  const last = recent.at(-1) as number;
  const step = Math.abs(last - (recent.at(-2) as number));
  const isCounter = direction !== 0 && recent.length >= ENOUGH + 3;
  // The quick way out for most looks: a step that is not small beside the mean.
  const meanStep = Math.abs(last - (recent[0] as number)) / recent.length;
  if (step > (isCounter ? meanStep / 2 : 0)) return undefined;

  const smallStep = isCounter ? rules.smallStepOf(recent, stretch) : 0;
  if (!rules.hasStopped(recent, smallStep)) return undefined;
  const trickle = recent.slice(-4);
  place.reported = last;
  if (trickle[0] === last) makeExact(place);
  else place.recent = trickle;
  return { rule: isCounter ? "stalled" : "rested", recent: recent.slice(0, -3) };
}

function makeExact(place: Place): void {
  place.isKnown ||= place.recent.length >= ENOUGH + 3 || place.former !== undefined;
  place.movesToGo = mostMovesToGo(place);
  place.isToken = false;
  place.recent = [];
  place.former = undefined;
}

const mostMovesToGo = ({ isKnown }: Place) => (isKnown ? MOVES_TO_LEARN.again : MOVES_TO_LEARN.afterStandingStill);

function remember(recent: number[], amount: number): void {
  if (recent.length === MEMORY) recent.shift();
  recent.push(amount);
}

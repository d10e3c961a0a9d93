import { hasBadLevel, isErrorLine } from "../../../system/text/severity.js";
import type { Elapsed } from "../../output/look.js";
import { DAY, type ParsedTime, parseTimes } from "./times.js";
import type { ParsedLine, Value } from "./values.js";

/** A time that is the same in this many looks in a row has stood still. For an id, two are enough. */
export const LOOKS_TO_STAND_STILL = 3;

/** Whether either side of a change has stood still. A request's id never does, and nor does a clock or a timing. */
export type HasStoodStill = (old: Value, now: Value) => boolean;

/** Why a change is noise. A `timing` is how long a run took, and a `clock` moves with time, as an age does too. */
export type NoiseKind = "same" | "id" | "clock" | "timing";

/**
 * Captures the last two words before a value, and any `:` or `=`. Two blanks without those separate a table's columns.
 */
const LABEL = /(?<=((?:[\w-]{1,30} )?[\w-]{1,40})["']?(?: ?([:=])\s{0,20}|\t| ?\(?)["']?)/y;
const SETTING =
  /timeout|interval|limit|delay|period|deadline|threshold|retention|retry|backoff|grace|every|ttl|(?<![a-z])(max|min)/;
const AGE = /(?<![a-z])(up|age|seen|last)(?![a-z])|uptime|since|running|started|created|updated|elapsed/;
const TIMING =
  /(?<![a-z])((run)?time|took|duration|elapsed|latency|rtt|lookup|connect|real|user|sys|total|in$)(?![a-z])/;
const NO_TIMING =
  /(timeout|interval|limit|delay|deadline|ttl|keepalive|lease|expir|remaining|left|next)\w*(?:[\s:="]+(?:is|of|in|time))?[\s:="]+$/i;
const COUNTDOWN = /expire|next|starts|eta$|remaining|left/;
const SPAN = /(?<![a-z])(for|over|after|active|idle|waiting|pending|queued)(?![a-z])/;
const STARTS_WITH_TIME = 2;
/** A short timing can stand still by chance, and then differ by this much. */
const JITTER = { lastDigits: 3, seconds: 0.01 };
/** A duration of more than a century is not taken for the age of something. */
const MAX_AGE_SECONDS = 100 * 365 * DAY;

/** Whether two lines of the same shape differ only because time has passed or the command ran again. */
export function isNoise(old: ParsedLine, now: ParsedLine, elapsed: Elapsed, hasStoodStill: HasStoodStill) {
  return now.values.every((value, index) =>
    noiseKindOf(old.values[index] as Value, value, now.line, elapsed, hasStoodStill),
  );
}

/** Returns why one value's change is noise, or undefined if it is news. `line` is the line that contains `now`. */
export function noiseKindOf(
  old: Value,
  now: Value,
  line: string,
  elapsed: Elapsed,
  hasStoodStill: HasStoodStill,
): NoiseKind | undefined {
  if (old.text === now.text) return "same";
  if (old.kind === "id" && now.kind === "id") return hasStoodStill(old, now) ? undefined : "id";
  if (old.kind === "id" || now.kind === "id" || isTimeOfBadEvent(now, line)) return undefined;
  const around = surroundingsOf(now, line);
  if (hasStoodStill(old, now) && isBeyondJitter(old, now, around)) return undefined;
  if (isTimingOfRow(old, now, line)) return "timing";
  if (around.isSetting) return undefined;
  if (matchesElapsedTime(old, now, around, elapsed)) return "clock";
  return isAnotherTiming(old, now, around, line) ? "timing" : undefined;
}

// The last result is cached, because one line of JSON may contain thousands of timestamps.
let lastTested = { line: "", hasBadLevel: false };

/** Whether a value dates a logged error or warning. With another time, such a line is another event and not noise. */
export function isTimeOfBadEvent({ kind, at }: Value, line: string): boolean {
  if (kind !== "clock") return false;
  if (line !== lastTested.line) lastTested = { line, hasBadLevel: hasBadLevel(line) };
  return lastTested.hasBadLevel || (at < STARTS_WITH_TIME && isErrorLine(line));
}

/** What the text around a value says about it. */
interface Surroundings {
  /** The words before the value, in lower case. */
  label: string;
  /** The label ends in `:` or `=`. */
  isAssigned: boolean;
  isSetting: boolean;
  isAge: boolean;
  countsDown: boolean;
}

function surroundingsOf({ at, text }: Value, line: string): Surroundings {
  LABEL.lastIndex = at;
  const [, words = "", sign] = LABEL.exec(line) ?? [];
  const label = words.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
  const isAssigned = sign !== undefined;
  const after = line.substr(at + text.length + 1, 4);
  const isAgo = after.startsWith("ago") || after.startsWith("old");
  const name = isAssigned ? label : label.slice(label.indexOf(" ") + 1);
  return {
    label,
    isAssigned,
    isSetting: !isAgo && SETTING.test(name),
    isAge: isAgo || AGE.test(label),
    countsDown: after === "left" || after === "rema" || COUNTDOWN.test(label),
  };
}

/** Whether a time has clearly changed. One in minutes or more is left out, as even a running age stands still then. */
function isBeyondJitter(old: Value, now: Value, { label }: Surroundings): boolean {
  const from = parseTimes(old, label)[0] as ParsedTime;
  const to = parseTimes(now, label)[0] as ParsedTime;
  const step = Math.max(from.step, to.step);
  return step <= 1 && Math.abs(to.seconds - from.seconds) > Math.max(JITTER.lastDigits * step, JITTER.seconds);
}

/**
 * Whether a value is a timing in parentheses, as in `✓ will retry (52 ms)`. It belongs to the line, not to the word
 * before it.
 */
function isTimingOfRow(old: Value, now: Value, line: string): boolean {
  if (now.kind !== "duration" || old.kind !== "duration" || !isInParentheses(now, line)) return false;
  const from = parseTimes(old, "")[0] as ParsedTime;
  const to = parseTimes(now, "")[0] as ParsedTime;
  const couldBeSetting = isMultipleOf(10, from) && isMultipleOf(10, to);
  return Math.max(from.step, to.step) < 1 && !couldBeSetting && !isFarSlower(from, to);
}

/** Whether a clock, an age or a countdown has moved by about the time between the two looks. */
function matchesElapsedTime(old: Value, now: Value, around: Surroundings, elapsed: Elapsed): boolean {
  const isClock = now.kind === "clock";
  const olds = parseTimes(old, around.label);
  return parseTimes(now, around.label).some((to) => {
    if (!isClock && to.seconds > MAX_AGE_SECONDS) return false;
    if (to.step > elapsed.most && !mayRoundUp(now, around)) return false;
    const hasRisen = olds.some((from) => hasAdvanced(from, isClock ? pastMidnight(from, to) : to, elapsed));
    return hasRisen || (around.countsDown && olds.some((from) => hasAdvanced(to, from, elapsed)));
  });
}

/**
 * Whether a value may be an age that has reached its next unit. `cache: 1h` becoming `2h` is not, as nothing calls it
 * an age.
 */
function mayRoundUp({ kind, text }: Value, { label, isAssigned, isAge, countsDown }: Surroundings): boolean {
  if (isAge || kind === "clock") return true;
  if (isAssigned) return false;
  const isNamedInWords = /^[a-z_ ]+$/.test(label) && text.includes(" ");
  return !isNamedInWords || countsDown || SPAN.test(label);
}

/** Adds a day to a time of day that has fallen by over half a day, because midnight has passed. */
function pastMidnight(from: ParsedTime, to: ParsedTime): ParsedTime {
  const hasWrapped = from.seconds < DAY && from.seconds - to.seconds > DAY / 2;
  return hasWrapped ? { ...to, seconds: to.seconds + DAY } : to;
}

/**
 * Whether a value is how long a run took, which differs every time. Such timings have fractions of a second, and ages
 * seldom do.
 */
function isAnotherTiming(old: Value, now: Value, { label, isAssigned, isAge }: Surroundings, line: string): boolean {
  const from = parseTimes(old, label)[0] as ParsedTime;
  const to = parseTimes(now, label)[0] as ParsedTime;
  const isClock = now.kind === "clock";
  const step = Math.max(from.step, to.step);
  const isPrecise = step < 1 || (isClock && /[.,]/.test(now.text));
  if (step >= 60) return false;
  // A value under one second on both looks is not an age, whatever word stands before it.
  const couldBeAge = isAge && Math.max(from.seconds, to.seconds) >= 1;
  if (couldBeAge && !(isPrecise && label.includes("elapsed"))) return false;
  if (NO_TIMING.test(line.slice(Math.max(0, now.at - 50), now.at))) return false;
  if (isClock && !areStopwatches(old, now)) return false;
  if (isFarSlower(from, to)) return false;

  const looksMeasured = isPrecise && !isAssigned && !(isRound(from) && isRound(to));
  return TIMING.test(label) || isInParentheses(now, line) || looksMeasured;
}

const areStopwatches = (old: Value, now: Value) => /^00?:/.test(old.text) && /^00?:/.test(now.text);

/** A timing is far slower at ten times as long and over a second more, so that a jitter of milliseconds is not news. */
const isFarSlower = (from: ParsedTime, to: ParsedTime) =>
  to.seconds >= 10 * from.seconds && to.seconds - from.seconds > 1;

const isInParentheses = ({ at, text }: Value, line: string) => line[at - 1] === "(" && line[at + text.length] === ")";

/** A round number such as 250ms is more likely a setting than a measurement. */
const isRound = (reading: ParsedTime) => isMultipleOf(50, reading);

const isMultipleOf = (steps: number, { seconds, step }: ParsedTime) =>
  seconds > 0 && Math.round(seconds / step) % steps === 0;

function hasAdvanced(from: ParsedTime, to: ParsedTime, { least, most }: Elapsed): boolean {
  const advance = to.seconds - from.seconds;
  const slack = 1 + most / 20;
  const atMost = advance + to.step + from.step / 2;
  const atLeast = advance - from.step - to.step / 2;
  // Rounding explains at most one step: 5m may become 6m at any moment, but not 7m.
  const hasJumped = from.step === to.step && advance - to.step > most + slack;
  return advance >= 0 && !hasJumped && atMost >= least - slack && atLeast <= most + slack;
}

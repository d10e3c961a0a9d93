import { crc32 } from "node:zlib";
import type { Elapsed } from "../../output/look.js";
import { type HasStoodStill, isTimeOfBadEvent, noiseKindOf } from "../noise/is-noise.js";
import type { Value as NoiseValue } from "../noise/values.js";
import { checkLimits } from "./limits.js";
import type { Line, Value } from "./line.js";
import { measureOf } from "./measure.js";
import {
  checkPartialCreep,
  isIgnored,
  isStandingStill,
  newHistory,
  type Observation,
  observe,
  observeNoise,
  type PatternBreak,
  type ValueHistory,
} from "./value-history.js";

/** One line of the output, tracked from look to look. */
export interface Row {
  line: Line;
  /** The number of the look in which the row first appeared. */
  since: number;
  /** The row's line and its index in the baseline look. It is absent if the row has appeared since. */
  baseline?: { line: Line; at: number };
  /** The history of each value in the line, by column. A value that has never changed has none. */
  histories: (ValueHistory | undefined)[];
  /** The broken patterns that have not been reported yet, by column. */
  breaks?: Map<number, RowBreak[]>;
}

export interface RowBreak extends PatternBreak {
  look: number;
  column: number;
  value: Value;
}

/** When a look was taken, in relation to earlier looks. */
export interface LookTiming {
  look: number;
  /** The number of the baseline look, which is the last one that was news. */
  baselineLook: number;
  gapRatio: number;
  gaps: number[];
  sinceLast: Elapsed;
  sinceBaseline: Elapsed;
}

/** Learns from the row's new `line`, and returns whether the row is news. */
export function advanceRow(row: Row, line: Line, timing: LookTiming, limits: number[]): boolean {
  if (line.shape !== row.line.shape) row.baseline = undefined;
  let isNews = !row.baseline;
  for (let column = 0; column < line.values.length; column++) {
    if (advanceValue(row, line, column, timing)) isNews = true;
    else if (limits.length > 0) addCrossing(row, line, column, timing.look, limits);
  }
  row.line = line;
  return isNews;
}

/**
 * Learns from one value, and returns true if its change is news by itself. A broken pattern is recorded on the row
 * instead.
 */
function advanceValue(row: Row, line: Line, column: number, timing: LookTiming): boolean {
  const last = row.line.values[column] as Value;
  const value = line.values[column] as Value;
  const hasMoved = last.text !== value.text;
  if (!hasMoved && !row.histories[column]) return false;
  row.histories[column] ??= newHistory(timing.look - row.since - 1, observationOf(last, last, line, timing));
  const history = row.histories[column];

  const wasStill = isStandingStill(history);
  history.stillLooks = hasMoved ? 0 : history.stillLooks + 1;
  const hasStoodStill = (old: Value) =>
    value.kind === "id" ? history.hasStoodStill : wasStill && (old.text === last.text || !hasMoved);
  const noiseSince = (old: Value, elapsed: Elapsed) => noiseBetween(old, value, line, elapsed, hasStoodStill);
  const isNewTime = hasMoved && isTime(value) && !isIgnored(history);
  const noise = isNewTime ? noiseSince(last, timing.sinceLast) : undefined;
  const found = noise
    ? observeNoise(history, noise === "timing" ? measureOf(value) : undefined)
    : observe(history, observationOf(last, value, line, timing));
  if (found) addBreak(row, { ...found, look: timing.look, column, value });

  // The moves from which the filter learned to ignore a value are still news, once.
  if (isIgnored(history)) return isNewlyLearned(row, column, timing.baselineLook);
  const hasJumped = isNewTime && !noise;
  return hasJumped || !noiseSince(row.baseline?.line.values[column] ?? value, timing.sinceBaseline);
}

function addCrossing(row: Row, line: Line, column: number, look: number, limits: number[]): void {
  const history = row.histories[column];
  const told = row.baseline?.line.values[column];
  const value = line.values[column] as Value;
  const found = history && told && checkLimits(history, told, value, limits);
  if (found) addBreak(row, { ...found, look, column, value });
}

function observationOf(last: Value, value: Value, line: Line, { look, gapRatio, gaps }: LookTiming): Observation {
  const hasChanged = last.text !== value.text;
  // A new time on a logged error means another error, so the filter must never learn to ignore it.
  const isAnotherError = hasChanged && isNoiseValue(value) && isTimeOfBadEvent(value, line.text);
  const measure = measureOf(value);
  const amount = measure?.amount ?? crc32(value.text);
  return { look, gapRatio, gaps, hasMoved: hasChanged && !isAnotherError, measure, amount };
}

/**
 * Whether the value became ignored after the baseline look. Ids are left out, as --ignore-noise ignores them at once.
 */
export function isNewlyLearned({ line, histories }: Row, column: number, baselineLook: number): boolean {
  return (histories[column]?.learnedIn ?? 0) > baselineLook && line.values[column]?.kind !== "id";
}

export const breaksOf = ({ breaks }: Row): RowBreak[] => (breaks ? [...breaks.values()].flat() : []);

export function addPartialCreeps(row: Row, look: number): void {
  for (const [column, value] of row.line.values.entries()) {
    const history = row.histories[column];
    const found = history && checkPartialCreep(history, measureOf(value));
    if (found) addBreak(row, { ...found, look, column, value });
  }
}

const isNoiseValue = (value: Value): value is NoiseValue => value.kind !== "plain";

const isTime = ({ kind }: Value) => kind !== "plain" && kind !== "id";

function noiseBetween(old: Value, now: Value, line: Line, elapsed: Elapsed, hasStoodStill: HasStoodStill) {
  if (!isNoiseValue(old) || !isNoiseValue(now)) return old.text === now.text ? "same" : undefined;
  return noiseKindOf(old, now, line.text, elapsed, hasStoodStill);
}

/** Records a broken pattern. Until it is reported, a value keeps only its first break and its latest. */
export function addBreak(row: Row, found: RowBreak): void {
  row.breaks ??= new Map();
  const [first] = row.breaks.get(found.column) ?? [];
  row.breaks.set(found.column, first ? [first, found] : [found]);
}

/** A row with no history is copied without `structuredClone`, which is slow. Most rows have none. */
export function copyOfRow(row: Row): Row {
  const { histories, breaks } = row;
  return { ...row, ...(histories.length > 0 || breaks ? structuredClone({ histories, breaks }) : { histories: [] }) };
}

import type { Elapsed } from "../look.js";
import { isTimeOfBadEvent, isValueNoise } from "../noise/is-noise.js";
import type { Value as NoiseValue } from "../noise/values.js";
import type { Line, Value } from "./line.js";
import { measureOf } from "./measure.js";
import {
  checkPartialCreep,
  isIgnored,
  newHistory,
  type Observation,
  observe,
  observeTiming,
  type PatternBreak,
  type ValueHistory,
} from "./value-history.js";

/** One line of the output, from look to look. */
export interface Row {
  line: Line;
  /** The number of the look in which it came. */
  since: number;
  /** Its text and position in the look that was last acted on. Absent if it has come since. */
  baseline?: { line: Line; at: number };
  /** By column, for the values that have ever changed. */
  histories: (ValueHistory | undefined)[];
  /** By column. They stay news until a look as late as theirs is acted on. */
  breaks?: Map<number, RowBreak[]>;
}

export interface RowBreak extends PatternBreak {
  look: number;
  column: number;
  value: Value;
}

/** When a look was taken. */
export interface LookTiming {
  look: number;
  /** The number of the look that was last acted on. */
  baselineLook: number;
  gapRatio: number;
  sinceLast: Elapsed;
  sinceBaseline: Elapsed;
}

/** Learns from the row's new `line`, and says whether the row is news. */
export function advanceRow(row: Row, line: Line, timing: LookTiming): boolean {
  if (line.shape !== row.line.shape) row.baseline = undefined;
  let isNews = !row.baseline;
  for (let column = 0; column < line.values.length; column++) {
    if (advanceValue(row, line, column, timing)) isNews = true;
  }
  row.line = line;
  return isNews;
}

/** True for a change that is news without breaking a pattern. */
function advanceValue(row: Row, line: Line, column: number, timing: LookTiming): boolean {
  const last = row.line.values[column] as Value;
  const value = line.values[column] as Value;
  const hasMoved = last.text !== value.text;
  if (!hasMoved && !row.histories[column]) return false;
  row.histories[column] ??= newHistory(timing.look - row.since - 1, measureOf(last));
  const history = row.histories[column];

  const isNewTime = hasMoved && isTime(value) && !isIgnored(history);
  const isTimePassing = isNewTime && isNoise(last, value, line, timing.sinceLast, history);
  const found = isTimePassing
    ? observeTiming(history, measureOf(value))
    : observe(history, observationOf(last, value, line, timing));
  const baseline = row.baseline?.line.values[column] ?? value;
  const restsAtBaseline = found?.rule === "rested" && baseline.text === value.text;
  if (found && !restsAtBaseline) addBreak(row, { ...found, look: timing.look, column, value });

  // The moves that taught it are news, also if nobody could act on them at the time.
  if (isIgnored(history)) return isNewlyLearned(row, column, timing.baselineLook);
  const hasJumped = isNewTime && !isTimePassing;
  return hasJumped || !isNoise(baseline, value, line, timing.sinceBaseline, history);
}

function observationOf(last: Value, value: Value, line: Line, { look, gapRatio }: LookTiming): Observation {
  const hasChanged = last.text !== value.text;
  // Each new time on a log's line of an error is another error, however often it comes.
  const isAnotherError = hasChanged && isKnownToNoise(value) && isTimeOfBadEvent(value, line.text);
  return { look, gapRatio, hasMoved: hasChanged && !isAnotherError, measure: measureOf(value) };
}

/** It was set aside after the look that was last acted on. --ignore-noise needs no call to learn an id. */
export function isNewlyLearned({ line, histories }: Row, column: number, baselineLook: number): boolean {
  return (histories[column]?.learnedIn ?? 0) > baselineLook && line.values[column]?.kind !== "id";
}

export const breaksOf = ({ breaks }: Row): RowBreak[] => (breaks ? [...breaks.values()].flat() : []);

/** To go with another value's creep. */
export function addPartialCreeps(row: Row, look: number): void {
  row.histories.forEach((history, column) => {
    const found = history && checkPartialCreep(history);
    if (found) addBreak(row, { ...found, look, column, value: row.line.values[column] as Value });
  });
}

const isKnownToNoise = (value: Value): value is NoiseValue => value.kind !== "plain";

const isTime = ({ kind }: Value) => kind !== "plain" && kind !== "id";

function isNoise(old: Value, now: Value, line: Line, elapsed: Elapsed, history: ValueHistory): boolean {
  if (!isKnownToNoise(old) || !isKnownToNoise(now)) return old.text === now.text;
  return isValueNoise(old, now, line.text, elapsed, () => history.hasStoodStill);
}

/** While nobody acts on them, a value keeps its first break and its latest. */
export function addBreak(row: Row, found: RowBreak): void {
  row.breaks ??= new Map();
  const [first] = row.breaks.get(found.column) ?? [];
  row.breaks.set(found.column, first ? [first, found] : [found]);
}

import type { Elapsed } from "../look.js";
import { isTimeOfBadEvent, isValueNoise } from "../noise/judge.js";
import type { Value as NoiseValue } from "../noise/values.js";
import type { Line, Value } from "./line.js";
import { measureOf } from "./measure.js";
import { type Break, creepAlong, isSetAside, newPlace, type Place, type Step, see, seeTiming } from "./place.js";

/** One line of the output, from look to look. */
export interface Row {
  line: Line;
  /** The number of the look in which it came. */
  since: number;
  /** Its text and position in the look that was last acted on. Absent if it has come since. */
  told?: { line: Line; at: number };
  /** By column, for the values that have ever changed. */
  places: (Place | undefined)[];
  /** By column. They stay news until a look as late as theirs is acted on. */
  breaks?: Map<number, RowBreak[]>;
}

export interface RowBreak extends Break {
  look: number;
  column: number;
  value: Value;
}

/** When a look was taken. */
export interface Moment {
  look: number;
  /** The number of the look that was last acted on. */
  toldLook: number;
  stretch: number;
  sinceLast: Elapsed;
  sinceTold: Elapsed;
}

/** Learns from the row's new `line`, and says whether the row is news. */
export function advanceRow(row: Row, line: Line, moment: Moment): boolean {
  if (line.shape !== row.line.shape) row.told = undefined;
  let isNews = !row.told;
  for (let column = 0; column < line.values.length; column++) {
    if (advanceValue(row, line, column, moment)) isNews = true;
  }
  row.line = line;
  return isNews;
}

/** True for a change that is news without breaking a pattern. */
function advanceValue(row: Row, line: Line, column: number, moment: Moment): boolean {
  const last = row.line.values[column] as Value;
  const value = line.values[column] as Value;
  const hasMoved = last.text !== value.text;
  if (!hasMoved && !row.places[column]) return false;
  row.places[column] ??= newPlace(moment.look - row.since - 1, measureOf(last));
  const place = row.places[column];

  const isNewTime = hasMoved && isTime(value) && !isSetAside(place);
  const isTimePassing = isNewTime && isNoise(last, value, line, moment.sinceLast, place);
  const found = isTimePassing ? seeTiming(place, measureOf(value)) : see(place, stepOf(last, value, line, moment));
  const told = row.told?.line.values[column] ?? value;
  const restsAsTold = found?.rule === "rested" && told.text === value.text;
  if (found && !restsAsTold) addBreak(row, { ...found, look: moment.look, column, value });

  // The moves that taught it are news, also if nobody could act on them at the time.
  if (isSetAside(place)) return isNewlyLearned(row, column, moment.toldLook);
  const hasJumped = isNewTime && !isTimePassing;
  return hasJumped || !isNoise(told, value, line, moment.sinceTold, place);
}

function stepOf(last: Value, value: Value, line: Line, { look, stretch }: Moment): Step {
  const hasChanged = last.text !== value.text;
  // Each new time on a log's line of an error is another error, however often it comes.
  const isAnotherError = hasChanged && isKnownToNoise(value) && isTimeOfBadEvent(value, line.text);
  return { look, stretch, hasMoved: hasChanged && !isAnotherError, measure: measureOf(value) };
}

/** It was set aside after the look that was last acted on. --ignore-noise needs no call to learn an id. */
export function isNewlyLearned({ line, places }: Row, column: number, toldLook: number): boolean {
  return (places[column]?.learnedIn ?? 0) > toldLook && line.values[column]?.kind !== "id";
}

export const breaksOf = ({ breaks }: Row): RowBreak[] => (breaks ? [...breaks.values()].flat() : []);

/** To go with another value's creep. */
export function addCreeps(row: Row, look: number): void {
  row.places.forEach((place, column) => {
    const found = place && creepAlong(place);
    if (found) addBreak(row, { ...found, look, column, value: row.line.values[column] as Value });
  });
}

const isKnownToNoise = (value: Value): value is NoiseValue => value.kind !== "plain";

const isTime = ({ kind }: Value) => kind !== "plain" && kind !== "id";

function isNoise(old: Value, now: Value, line: Line, elapsed: Elapsed, place: Place): boolean {
  if (!isKnownToNoise(old) || !isKnownToNoise(now)) return old.text === now.text;
  return isValueNoise(old, now, line.text, elapsed, () => place.hasStoodStill);
}

/** While nobody acts on them, a value keeps its first break and its latest. */
export function addBreak(row: Row, found: RowBreak): void {
  row.breaks ??= new Map();
  const [first] = row.breaks.get(found.column) ?? [];
  row.breaks.set(found.column, first ? [first, found] : [found]);
}

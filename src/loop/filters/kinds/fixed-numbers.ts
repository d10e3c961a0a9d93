import { copyOf } from "../../../system/text/plain-text.js";
import { MONTHS } from "../noise/values.js";

// A number belongs to a kind if it has been the same on many of its lines, or has only ever been zero, like the 0 of
// `9 passed, 0 failed`.

const LINES_TO_FIX = 10;
const MAX_NUMBERS = 12;
const MAX_LENGTH = 1000;
/** A longer number that stands still for a while is likely to be an id, or a time in seconds. */
const MAX_FIXED_LENGTH = 5;

// A number counts, also in a code such as `ORA-00600`, but no part of a time, a date, an address or a path, and
// no duration. The lookbehind follows the first digit, where it runs less often.
const BEFORE = String.raw`(?<![\w./-]|\d[:,]|(?:${MONTHS}) {1,2})[A-Z]{0,8}-?`;
const AFTER = String.raw`(?![\w/-]|[.:,]\d| (?:${MONTHS}|[nuµm]?s)\b)`;
const NUMBER = new RegExp(
  String.raw`\d(?<![\da-z.]\d)(?<=${BEFORE}\d)\d{0,11}(?:,\d{3}){0,3}(?:\.\d{1,9})?${AFTER}`,
  "g",
);

/** What the lines of one kind have had as their first number, or their second, and so on. It is saved as it is. */
export interface NumberSlot {
  usual: string;
  /** On how many lines the usual value has stood. */
  times: number;
  /** On how many lines other values stood before it. */
  timesBefore: number;
  /** How many kinds have been made of its other values. */
  variants: number;
}

export interface Deviation {
  slot: NumberSlot;
  /** The number's position and value, which are added to the line's kind. */
  key: string;
}

/** Learns from a line's numbers, and returns those that differ from one that belongs to the kind. */
export function deviationsIn(line: string, slots: NumberSlot[]): Deviation[] {
  const numbers = line.slice(0, MAX_LENGTH).match(NUMBER) ?? [];
  const deviations: Deviation[] = [];
  for (const [index, number] of numbers.slice(0, MAX_NUMBERS).entries()) {
    const slot = slots[index];
    if (slot?.usual === number) slot.times++;
    else if (slot && (isFixed(slot) || isAlwaysZero(slot))) deviations.push({ slot, key: `#${index}=${number}` });
    else slots[index] = slotAfter(slot, number);
  }
  return deviations.filter(({ slot }) => hasRoom(slot));
}

function slotAfter(old: NumberSlot | undefined, number: string): NumberSlot {
  const timesBefore = old ? old.timesBefore + old.times : 0;
  return { usual: copyOf(number), times: 1, timesBefore, variants: 0 };
}

/** A number that has varied must stand still for longer, because it may do so by chance. */
const isFixed = ({ usual, times, timesBefore }: NumberSlot) =>
  usual.length <= MAX_FIXED_LENGTH && times >= Math.max(LINES_TO_FIX, 3 * timesBefore);

/** A count that only began at zero soon runs out of room, and is then learned like any other number. */
const isAlwaysZero = (slot: NumberSlot) => Number(slot.usual) === 0 && slot.timesBefore === 0 && hasRoom(slot);

/**
 * Whether one more value may be a kind of its own. A number that was only slow to change, such as a job's id, soon runs
 * out, because its usual value never comes back.
 */
const hasRoom = ({ variants, times }: NumberSlot) => variants < Math.max(1, Math.log2(times));

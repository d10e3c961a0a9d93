import { copyOf } from "../../../system/text/plain-text.js";
import { AMOUNT, MONTHS, PHRASE, TIME, type Value } from "./values.js";

/** A printed time in seconds. It was rounded or truncated to a multiple of `step`. */
export interface ParsedTime {
  seconds: number;
  step: number;
}

export const DAY = 86_400;
const UNITS: [RegExp, number][] = [
  [/^n/, 1e-9],
  [/^([uµμ]|micro)/, 1e-6],
  [/^(ms|milli)/, 1e-3],
  [/^s/, 1],
  [/^mo/, 30 * DAY],
  [/^m/, 60],
  [/^h/, 3600],
  [/^d/, DAY],
  [/^w/, 7 * DAY],
  [/^y/, 365 * DAY],
];
const AMOUNTS = new RegExp(AMOUNT, "g");
const PHRASED = new RegExp(PHRASE);
const TIMED = new RegExp(`(?:^|(?<=[T -]|\\d{4}:))${TIME}$`);
const MAX_CACHED = 5000;
// Parsed times are cached, because the lines of a table repeat the same ages, and so does each look.
const cache = new Map<string, ParsedTime[]>();

/** Returns every way to read a value as a time. `label` gives the unit of a bare number. */
export function parseTimes({ kind, text }: Value, label: string): ParsedTime[] {
  if (kind === "number") return [amountOf(text, unitIn(label))];
  let times = cache.get(text);
  if (times) return times;
  times = kind === "clock" ? parseClock(text) : [parseSpan(text)];
  if (cache.size >= MAX_CACHED) cache.clear();
  cache.set(copyOf(text), times);
  return times;
}

function unitIn(label: string): string {
  const named = /([nmu]s|millis)$/.exec(label)?.[0];
  if (named) return named;
  return /took|latency|response/.test(label) ? "ms" : "s";
}

function parseSpan(text: string): ParsedTime {
  const phrase = PHRASED.exec(text);
  if (phrase) {
    const amount = /less|few|now/i.test(text) ? "0" : "1";
    const unit = /few|now/.test(text) ? "m" : (phrase[1] as string);
    return amountOf(amount, unit);
  }
  const parts = [...text.matchAll(AMOUNTS)].map(([, digits = "", unit = ""]) => amountOf(digits, unit));
  return { seconds: parts.reduce((sum, { seconds }) => sum + seconds, 0), step: parts.at(-1)?.step ?? 1 };
}

function amountOf(digits: string, unit: string): ParsedTime {
  const size = UNITS.find(([name]) => name.test(unit))?.[1] ?? 1;
  return { seconds: Number(digits) * size, step: size / 10 ** (digits.split(".")[1]?.length ?? 0) };
}

/** Parses a clock time. `01:23` gives two results: minutes and seconds, or hours and minutes. */
function parseClock(text: string): ParsedTime[] {
  const time = TIMED.exec(text);
  if (!time) return [amountOf(text, /^\d{13}/.test(text) ? "ms" : "s")];
  const [, first, second, third, fraction = "", half] = time;
  const afternoon = /p/i.test(half ?? "") ? 12 : 0;
  const hours = half ? (Number(first) % 12) + afternoon : Number(first);
  const minutes = Number(second);
  const part = Number(fraction.replace(",", "."));
  const asHoursAndMinutes = {
    seconds: daysOf(text.slice(0, time.index)) * DAY + hours * 3600 + minutes * 60 + Number(third ?? 0) + part,
    step: third ? 1 : 60,
  };
  const isSurelyHours = third || half || time.index > 0;
  const asMinutesAndSeconds = { seconds: hours * 60 + minutes + part, step: 1 };
  return isSurelyHours ? [asHoursAndMinutes] : [asMinutesAndSeconds, asHoursAndMinutes];
}

function daysOf(date: string): number {
  const numbers = (date.match(/\d+/g) ?? []).map(Number);
  const month = MONTHS.split("|").findIndex((name) => date.includes(name));
  const [first = 0, second = 2000, third] = numbers;
  if (month >= 0) return Date.UTC(second, month, first) / DAY / 1000;
  return third ? Date.UTC(first, second - 1, third) / DAY / 1000 : first;
}

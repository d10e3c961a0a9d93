import { usageError } from "../../system/failure.js";
import { withinEdits } from "../../system/text/suggest.js";
import { readWord } from "../../system/text/words.js";
import { parseDuration, unitMs } from "../../system/time/duration.js";

const NUMBER = /^[-−+]?[\d.]+$/;
const OTHER_UNITS =
  /^(ns|us|[µμ]s|(nano|micro)(sec(ond)?)?s?|mns?|hs|mos?|mths?|months?|y|yrs?|years?|fortnights?|quarters?|decades?|century|centuries)$/i;
const OFTEN_MISTYPED = ["seconds", "second", "minutes", "minute", "hours", "weeks", "months"];
const SMALLER_PART = /^[ \t]+(?:and[ \t]+)?[\d.]+[ \t]*([a-z]+)(?=\s|$)/i;

const FRACTION = /^[ \t]+(and an? (half|quarter)|\d\/\d|[¼½¾])(?=\s|$)/i;

const isTimeUnit = (word: string) =>
  unitMs(word) !== undefined ||
  OTHER_UNITS.test(word) ||
  (word.length > 4 && OFTEN_MISTYPED.some((unit) => withinEdits(word.toLowerCase(), unit, 1)));

/**
 * Takes all the words of one duration off the front, even an invalid one, so that `2 hours` is never read as 2 seconds.
 */
export function takeDuration(text: string): { value: string; rest: string } {
  let { value, rest } = readWord(text);
  const [spaced = "", word = ""] = /^[ \t]+(\p{L}+)[,.:;?!]?(?=\s|$)/u.exec(rest) ?? [];
  if (NUMBER.test(value) && isTimeUnit(word)) {
    value = `${value} ${word}`;
    rest = rest.slice(spaced.length);
  }
  value = value.replace(/(?<=[a-z])[,:]$/i, "");
  for (;;) {
    const [part = "", unit = ""] = SMALLER_PART.exec(rest) ?? [];
    const lastUnit = /[a-z]{0,20}$/i.exec(value)?.[0] ?? "";
    const isSmaller = (unitMs(unit) ?? Infinity) < (unitMs(lastUnit) ?? 0);
    if (!isSmaller) break;
    value = `${value} ${part.trim()}`;
    rest = rest.slice(part.length);
  }
  const fraction = FRACTION.exec(rest)?.[0] ?? "";
  return { value: value + fraction, rest: rest.slice(fraction.length) };
}

const startsLikeInterval = (text: string): boolean => /^["'“‘]?[-−+]?\.?\d/.test(text);

export interface Interval {
  ms: number;
  /** The second duration of a range such as `30s..10m`. */
  slowestMs?: number;
  rest: string;
}

/** Reads `5m`, `every 5m` or `every hour` at the start of `text`. Throws if it is there but invalid. */
export function leadingInterval(text: string): Interval | undefined {
  const every = /^(["']?)every[ \t]+/i.exec(text);
  let start = every ? every[1] + text.slice(every[0].length) : text;
  const word = /^\p{L}{3,}(?=[,:]?(\s|$))/u.exec(start)?.[0] ?? "";
  if (every && (unitMs(word) || OTHER_UNITS.test(word))) start = `1 ${start}`;
  if (!startsLikeInterval(start)) return undefined;
  const { value, rest } = takeDuration(start);
  const [, fastest = value, slowest] = /^(.+?)(?:\.\.|…)(.+)$/.exec(value) ?? [];
  const ms = parseDuration(fastest, "interval");
  const slowestMs = slowest ? parseDuration(slowest, "interval") : undefined;
  if (slowestMs && slowestMs <= ms)
    throw usageError(`invalid interval "${value}": put the shorter first, like 30s..10m`);
  return { ms, slowestMs, rest };
}

/** Reads `every 5m` at the end of `text`. Throws if it is there but invalid. */
export function trailingInterval(text: string): Interval | undefined {
  const [ending = "", phrase = ""] = /\s(every[ \t]+(?:(?!every)[\w.+ -]){1,50}?)[.!]?$/i.exec(text.slice(-80)) ?? [];
  const amount = phrase.replace(/^every[ \t]+/i, "");
  // "every 3 PRs" and "every 2nd commit" are prose.
  if (startsLikeInterval(amount) && takeDuration(amount).rest) return undefined;
  const interval = leadingInterval(phrase);
  return interval && !interval.rest ? { ...interval, rest: text.slice(0, -ending.length).trimEnd() } : undefined;
}

/** Whether `text` ends in a valid interval. */
export function endsInInterval(text: string): boolean {
  try {
    return trailingInterval(text) !== undefined;
  } catch {
    return false;
  }
}

/** Detects a mistyped interval in a background loop, which needs none and would take the typo as its prompt. */
export function looksLikeMistypedInterval(text: string): boolean {
  const [first = "", second = ""] = text.toLowerCase().split(/\s+/, 2);
  const numberWord = /^(an?|one|two|three|four|five|six|ten|fifteen|twenty|thirty|half)$/;
  const mistypedEvery = withinEdits(first, "every", 1) && startsLikeInterval(second);
  return (
    /^([smhd]\d+|[lo]\d+[smhd]|every\d\w*|hourly|daily|weekly)$/.test(first) ||
    (numberWord.test(first) && unitMs(second) !== undefined) ||
    mistypedEvery
  );
}

import { usageError } from "../failure.js";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
const MAX_DURATION_MS = 30 * DAY;

const UNITS: [RegExp, number][] = [
  [/^(ms|msecs?|millis|milliseconds?)$/i, 1],
  [/^(s|secs?|seconds?)$/i, SECOND],
  [/^(m|mins?|minutes?)$/i, MINUTE],
  [/^(h|hrs?|hours?)$/i, HOUR],
  [/^(d|days?)$/i, DAY],
  [/^(w|wks?|weeks?)$/i, 7 * DAY],
];

export const unitMs = (word: string): number | undefined => UNITS.find(([names]) => names.test(word))?.[1];

/**
 * Parses `30s`, `1h30m`, `1.5 hours` or a bare `300` (seconds) into milliseconds. Errors refer to the value as `name`.
 */
export function parseDuration(text: string, name: string, { allowZero = false } = {}): number {
  const invalid = (why: string) => usageError(`invalid ${name} "${text}": ${why}`);
  const unsigned = text.trim().replace(/^[-−+]/, "");
  const part = /(\d{1,20}|\d{0,20}\.\d{1,20}) *([a-z]+)(?: +and)? */iy;
  const spelled = /^[\d.]+$/.test(unsigned) ? `${unsigned}s` : unsigned;
  let total = 0;
  let previousUnit = Infinity;
  do {
    const [, amount = "", word = ""] = part.exec(spelled) ?? [];
    const unit = unitMs(word);
    if (!unit || unit >= previousUnit) throw invalid("write it like 30s, 5m, 1h30m or 1d");
    // The arithmetic uses integers, because 1.1 * 1000 is not 1100 in floating point.
    const scaled = BigInt(amount.replace(".", "")) * BigInt(unit);
    const divisor = 10n ** BigInt(amount.split(".")[1]?.length ?? 0);
    if (scaled % divisor !== 0n) throw invalid("it is not a whole number of milliseconds");
    total += Number(scaled / divisor);
    previousUnit = unit;
  } while (part.lastIndex < spelled.length);

  if (/^\s*[-−]/.test(text) || (total === 0 && !allowZero)) throw usageError(`${name} must be positive, got "${text}"`);
  if (total > MAX_DURATION_MS) throw invalid("it must be at most 30d");
  return total;
}

export function formatDuration(ms: number): string {
  if (ms > 0 && ms < SECOND) return `${ms}ms`;
  const parts = {
    d: Math.floor(ms / DAY),
    h: Math.floor((ms % DAY) / HOUR),
    m: Math.floor((ms % HOUR) / MINUTE),
    s: (ms % MINUTE) / SECOND,
  };
  const named = Object.entries(parts).map(([unit, amount]) => (amount ? `${amount}${unit}` : ""));
  return named.join("") || "0s";
}

/** Formats how long something has lasted, to the second, or from ten minutes on to the minute. */
export function formatLength(ms: number): string {
  const unit = ms < 10 * MINUTE ? SECOND : MINUTE;
  return formatDuration(Math.round(ms / unit) * unit);
}

/** Formats a remaining wait, rounded up to whole seconds. */
export const formatWait = (ms: number): string => formatDuration(Math.ceil(Math.max(0, ms) / SECOND) * SECOND);

export const now = (): string => new Date().toISOString();

// Dates are formatted by hand, because the first use of Intl takes tens of milliseconds.
const twoDigits = (value: number) => String(value).padStart(2, "0");

export const formatDate = (date: Date): string =>
  [date.getFullYear(), date.getMonth() + 1, date.getDate()].map(twoDigits).join("-");

/** Formats a local time, with the date unless it is today. */
export function formatTime(date: Date): string {
  const time = [date.getHours(), date.getMinutes(), date.getSeconds()].map(twoDigits).join(":");
  return formatDate(date) === formatDate(new Date()) ? time : `${formatDate(date)} ${time}`;
}

export const formatMinute = (date: Date): string => formatTime(date).slice(0, -3);

/** Formats a local time with its date, even if that is today. */
export const formatDateTime = (date: Date): string => `${formatDate(date)} ${formatTime(date).slice(-8)}`;

/** Formats the local time zone at `date`, like `UTC+05:30`. */
export function formatUtcOffset(date: Date): string {
  const minutesAhead = -date.getTimezoneOffset();
  const minutes = Math.abs(minutesAhead);
  return `UTC${minutesAhead < 0 ? "-" : "+"}${twoDigits(Math.floor(minutes / 60))}:${twoDigits(minutes % 60)}`;
}

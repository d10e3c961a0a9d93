import { type ParsedResult, parse } from "chrono-node/en";
import { usageError } from "../../system/failure.js";
import { DAY, formatDateTime, SECOND } from "../../system/time/duration.js";

const FURTHEST_DAYS = 30;
/** No zone changed its clocks in the month after this day. */
const NO_CLOCK_CHANGE = new Date(2023, 5, 1, 12);

/** Reads the time at the start of `text`. A time of day or a weekday means the next one after `from`. */
export function leadingMoment(
  text: string,
  from = new Date(),
): { date: Date; words: string; hasHour: boolean } | undefined {
  const [found] = parse(text, from, { forwardDate: true });
  const isLeading = found && /^((at|on) )?$/i.test(text.slice(0, found.index));
  if (!found || !isLeading || found.end) return undefined;
  const words = text.slice(0, found.index + found.text.length);
  return { date: dateOf(found, from), words, hasHour: found.start.isCertain("hour") };
}

function dateOf(found: ParsedResult, from: Date): Date {
  if (found.tags().has("result/relativeDateAndTime")) return afterLength(found, from);
  return /tonight/i.test(found.text) ? atNight(found.date()) : nextInZone(found, from);
}

/** Corrects chrono, which adds "in 45 minutes" to the local clock, and so is an hour off when that changes. */
function afterLength(found: ParsedResult, from: Date): Date {
  const [then = found] = parse(found.text, NO_CLOCK_CHANGE, { forwardDate: true });
  return new Date(from.getTime() + then.date().getTime() - then.refDate.getTime());
}

/** Corrects chrono, which gives a time in another zone the local date, so that it can be a day or a week off. */
function nextInZone({ start, text }: ParsedResult, from: Date): Date {
  const namesDate = start.isCertain("day") || /next|last|past/i.test(text);
  if (!start.isCertain("timezoneOffset") || namesDate) return start.date();
  const period = start.isCertain("weekday") ? 7 * DAY : DAY;
  const time = start.date().getTime();
  return new Date(time - period * Math.floor((time - from.getTime()) / period));
}

/** Corrects chrono, which reads "tonight at 1" as 13:00, and "tonight at 1am" as this morning. */
function atNight(date: Date): Date {
  const hour = date.getHours();
  const isSmallHour = hour % 12 < 5;
  if (isSmallHour && date.getDate() === new Date().getDate()) date.setHours(24 + (hour % 12));
  return date;
}

const isPast = (date: Date) => date.getTime() < Date.now() - SECOND;

/** Reads a text that is a time and nothing else. */
export function momentOf(text: string, from?: Date): Date | undefined {
  const found = leadingMoment(text.trim(), from);
  return found?.words === text.trim() ? found.date : undefined;
}

/** Whether `text` is a valid value for --at, except that its time has passed. */
export function hasPassed(text: string): boolean {
  const date = momentOf(text);
  return date !== undefined && isPast(date);
}

/** Parses the value of --at. */
export function parseMoment(text: string): Date {
  const date = momentOf(text);
  if (!date) throw usageError(`invalid --at "${text}": write it like 3pm, 'tomorrow 9:00' or 'in 45 minutes'`, "at");
  const waitMs = date.getTime() - Date.now();
  const understood = formatDateTime(date);
  if (isPast(date)) throw usageError(`--at "${text}" is ${understood}, which has passed`, "at");
  if (waitMs > FURTHEST_DAYS * DAY) {
    throw usageError(`--at "${text}" is next on ${understood}, which is over ${FURTHEST_DAYS} days away`, "at");
  }
  return date;
}

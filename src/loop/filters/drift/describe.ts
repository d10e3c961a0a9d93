import type { IgnoredValue, IgnoredValues } from "../../../events/facts.js";
import { oneLine } from "../../../system/text/plain-text.js";
import type { Line, Value } from "./line.js";
import { formatLike } from "./measure.js";
import { breaksOf, type Row, type RowBreak } from "./row.js";
import { directionOf, medianOf, rangeOf, stepsOf } from "./rules.js";
import { isIgnored, type ValueHistory } from "./value-history.js";

const MAX_REASONS = 12;
const LISTED = 20;
const BEFORE = 40;
const AFTER = 20;

/** Returns a value, marked with ‹ ›, with some of the text around it. */
function labelOf({ text, values }: Line, column: number): string {
  const { at, text: value } = values[column] as Value;
  const end = at + value.length;
  const before = `${at > BEFORE ? "…" : ""}${text.slice(Math.max(0, at - BEFORE), at)}`;
  const after = `${text.slice(end, end + AFTER)}${end + AFTER < text.length ? "…" : ""}`;
  return oneLine(`${before}‹${oneLine(value, AFTER)}›${after}`, 100);
}

/** Returns notes for the diff that say why each value broke its pattern. */
export function describeBreaks(rows: Row[], learned: number): string {
  const broken = rows.flatMap((row, index) => breaksOf(row).map((found) => ({ row, at: index, found })));
  const notes = broken
    .slice(0, MAX_REASONS)
    .map(({ row, at, found }) => `line ${at + 1}, "${labelOf(row.line, found.column)}": ${reasonOf(found)}`);
  if (broken.length > MAX_REASONS) notes.push(`${broken.length - MAX_REASONS} more values broke their pattern`);
  if (learned > 0) notes.push(`${learned} value(s) in this diff keep moving, which is no news in itself`);
  return notes.map((note) => `[${note}]\n`).join("");
}

function reasonOf({ rule, recent, value }: RowBreak): string {
  const format = (amount: number) => formatLike(value, amount);
  const roughly = (amount = 0) => format(Number(amount.toPrecision(2)));
  const last = format(recent.at(-1) ?? 0);
  const now = /^\d+$/.test(value.text) ? format(Number(value.text)) : value.text;
  const pace = () =>
    `${directionOf(recent) < 0 ? "falling" : "rising"} by about ${format(medianOf(stepsOf(recent)))} each time`;
  switch (rule) {
    case "resumed":
      return `had stood still at ${last}, now ${now}`;
    case "reset":
      return `was ${last} and ${pace()}, now ${now}`;
    case "leapt":
      return `was ${last} and ${pace()}, now leapt to ${now}`;
    case "stalled":
      return `was ${pace()}, now stalled at ${now}`;
    case "crept":
      return `was ${last} when last reported, and has crept to ${now}`;
    case "paced":
      return `was moving by about ${roughly(recent[0])} each time, now by ${roughly(recent[1])}`;
    case "crossed":
      return `was ${last} when last reported, and at ${now} has crossed a number in the prompt`;
    case "new":
      return `had kept to a few values, now ${now}`;
    case "rested":
      return `was ${recent.length > 0 ? describeRange(value, recent) : "changing"}, now stands still at ${now}`;
    default:
      return `was ${describeRange(value, recent)}, now ${now}`;
  }
}

function describeRange(like: Value, recent: number[]): string {
  const { low, high } = rangeOf(recent);
  if (low === high) return formatLike(like, low);
  return `${formatLike(like, low)}${low < 0 ? " to " : "-"}${formatLike(like, high)}`;
}

/** Lists the ignored values for which `counts` returns true. */
export function ignoredValuesOf(rows: Row[], counts: (row: Row, column: number) => boolean): IgnoredValues {
  const found: IgnoredValues = { count: 0, first: [] };
  for (const row of rows) {
    row.histories.forEach((history, column) => {
      if (!history || !isIgnored(history) || !counts(row, column)) return;
      found.count++;
      if (found.count <= LISTED) found.first.push(ignoredValueOf(row.line, column, history));
    });
  }
  return found;
}

function ignoredValueOf(line: Line, column: number, { isToken, recent }: ValueHistory): IgnoredValue {
  const label = labelOf(line, column);
  if (isToken) return { label, trend: "token", range: "" };
  const trend = (["falling", "wandering", "rising"] as const)[directionOf(recent) + 1] ?? "wandering";
  return { label, trend, range: describeRange(line.values[column] as Value, recent) };
}

import type { LoopRun } from "../../events/events.js";
import type { Outage } from "../../events/facts.js";
import { en } from "../../messages/en.js";
import { joined } from "../../messages/joined.js";
import { describeFlaw } from "../../messages/loop.js";
import { describeCalls } from "../../messages/status.js";
import { isAbridged } from "../../system/text/abridge.js";
import { clip, startOf } from "../../system/text/clip.js";
import { fairShare } from "../../system/text/fair-share.js";
import { DAY, formatDateTime, formatLength } from "../../system/time/duration.js";
import { lengthOf } from "../journal/outages.js";

// Describes one loop's last day for the model, in a given space. Each item is shortened before any is left out.

/** A row that gets less than this is given as its summary. */
const MIN_ROW_BYTES = 200;
/** The least space for a row's summary, and for an outage's start and length, each with its time. */
const MIN_SUMMARY_BYTES = 70;
const MIN_OUTAGE_BYTES = 42;
/** The space reserved for a row's time and result. */
const HEADING_BYTES = 60;
const UNCHANGED_LINE = /^(?: .*|@@ line \d+ @@)\n/gm;

export interface Fitted {
  text: string;
  /** Something is left out altogether. */
  isCut: boolean;
}

export const isRecent = (iso: string): boolean => Date.now() - Date.parse(iso) < DAY;
export const localTime = (iso: string): string => formatDateTime(new Date(iso));

export function describeOutages(all: Outage[] | undefined, lastSeenAt: string, bytes: number): Fitted {
  const outages = all?.filter(({ until }) => !until || isRecent(until)) ?? [];
  const lines = outages.map((outage) => {
    const length =
      formatLength(lengthOf(outage, lastSeenAt)) + (outage.until ? "" : " or more, not over at its last look");
    return { at: outage.since, text: `FAILING for ${length}: ${outage.reason || "not answering"}` };
  });
  const { text, isCut } = fitLines(lines, bytes, MIN_OUTAGE_BYTES, "outage(s)");
  return { text: text && `Its outages:\n${text}\nIts iterations:`, isCut };
}

export function describeRows(history: LoopRun[], bytes: number): Fitted {
  const eventful = history.filter(({ quiet }) => !quiet);
  const rows = eventful.filter((row) => row === eventful.at(-1) || isRecent(row.at));
  const { text, isCut } = fitRows(rows, bytes);
  const [first] = history;
  const hasLostItsStart = first !== undefined && first.iteration > 1 && isRecent(first.at);
  if (!hasLostItsStart) return { text, isCut };
  const lost = `[the ${first.iteration - 1} iteration(s) before ${localTime(first.at)} are no longer on record]`;
  return { text: `${lost}\n${text}`, isCut: true };
}

function fitRows(rows: LoopRun[], bytes: number): Fitted {
  const whole = rows.map((row, index) => describeRow(row, rows[index - 1], Infinity));
  const share = fairShare(whole.map(sizeOf), bytes);
  if (share >= MIN_ROW_BYTES) {
    const shorten = (index: number) => describeRow(rows[index] as LoopRun, rows[index - 1], share - HEADING_BYTES);
    return {
      text: whole.map((text, index) => (sizeOf(text) <= share ? text : shorten(index))).join("\n"),
      isCut: false,
    };
  }
  const isRepeat = (row: LoopRun, index: number) => row.result === "failed" && row.text === rows[index - 1]?.text;
  const distinct = rows.filter((row, index) => !isRepeat(row, index));
  return fitLines(distinct, bytes, MIN_SUMMARY_BYTES, "iteration(s)");
}

/** Gives each item a line. If they do not all fit, the first and last ones stay, and one line counts the rest. */
function fitLines(items: { at: string; text: string }[], bytes: number, minBytes: number, unit: string): Fitted {
  const lineOf = ({ at, text }: (typeof items)[0]) => `[${localTime(at)}] ${text}`;
  const allFit = fairShare(items.map(lineOf).map(sizeOf), bytes) >= minBytes;
  const fitting = allFit ? items.length : Math.max(1, Math.floor(bytes / minBytes));
  const headCount = Math.floor(fitting / 3);
  const leftOut = items.slice(headCount, headCount + items.length - fitting);
  const whole = items.toSpliced(headCount, leftOut.length).map(lineOf);
  const share = Math.floor(Math.max(minBytes, fairShare(whole.map(sizeOf), bytes)));
  const lines = whole.map((line) => startOf(line, share - 1));
  const [from, to] = [leftOut[0], leftOut.at(-1)].map((item) => item && localTime(item.at));
  if (from) lines.splice(headCount, 0, `[${leftOut.length} ${unit} from ${from} to ${to} are left out]`);
  return { text: lines.join("\n"), isCut: leftOut.length > 0 };
}

function describeRow(row: LoopRun, previous: LoopRun | undefined, bytes: number): string {
  const { at, result, steps, answer, text } = row;
  const change = describeChange(row, previous, bytes / 2);
  // The summary has what stands out in a change, which a cut may lose.
  const needsSummary = !answer && (!change || isAbridged(change) || sizeOf(change) > bytes / 2);
  const parts = [needsSummary && text, change, describeCalls(en, steps), answer && `=> ${answer}`].flatMap(
    (part) => part || [],
  );
  const share = fairShare(parts.map(sizeOf), bytes);
  const heading = joined(
    [`[${localTime(at)}] ${result === "waiting" ? "not yet answered" : result}`, describeFlaw(en, row)],
    ", ",
  );
  return [heading, ...parts.map((part) => clip(part, share).trimEnd())].join("\n");
}

/** A retry does not repeat its change, which would read as new. A long diff loses its unchanged lines first. */
function describeChange({ change, isDiff }: LoopRun, previous: LoopRun | undefined, bytes: number): string {
  const isRetry = previous?.result === "failed" && previous.change === change;
  if (change && isRetry) return "(another try on the same news)";
  const isLongDiff = isDiff && Buffer.byteLength(change) > bytes;
  return isLongDiff ? change.replace(UNCHANGED_LINE, "") : change;
}

/** A text takes its line break too. */
const sizeOf = (text: string) => Buffer.byteLength(text) + 1;

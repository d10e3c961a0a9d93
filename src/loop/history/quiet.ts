import { addUsage } from "../../chat/usage.js";
import type { LoopRun } from "../../events/events.js";
import type { Wording } from "../../messages/en.js";
import { describeSummary } from "../../messages/summary.js";

// Quiet ticks share a row, and blips can be folded into such rows.

/** Whether a row is a look that --confirm held back. */
export const isBlip = ({ quiet, gist }: LoopRun): boolean => quiet && gist?.unconfirmed !== undefined;

export const isUneventful = (row: LoopRun | undefined): boolean => row?.quiet === true && !isBlip(row);

type Uneventful = Pick<LoopRun, "result" | "ticks" | "merged" | "usage" | "lastAt"> & Partial<LoopRun>;

/** Adds uneventful ticks to the last row, and returns whether that was of the same kind and could take them. */
export function addToLast(rows: LoopRun[], more: Uneventful): boolean {
  const last = rows.at(-1);
  if (!last || !isUneventful(last) || last.result !== more.result) return false;
  rows[rows.length - 1] = {
    ...last,
    ticks: last.ticks + more.ticks,
    merged: last.merged + more.merged,
    ...(more.blips !== undefined && { text: more.text ?? last.text, blips: (last.blips ?? 0) + more.blips }),
    usage: addUsage(last.usage, more.usage),
    lastAt: more.lastAt,
  };
  return true;
}

/** Folds all but the last `kept` blips into the quiet rows around them. Those that may yet be confirmed stay. */
export function withBlipsFolded(w: Wording, rows: readonly LoopRun[], kept = 0): LoopRun[] {
  const past = rows.slice(0, rows.findLastIndex((row) => !isBlip(row)) + 1).filter(isBlip);
  const toFold = new Set(past.slice(0, Math.max(0, past.length - kept)));
  const folded: LoopRun[] = [];
  for (const [index, row] of rows.entries()) {
    const blips = Number(isUneventful(rows[index + 1]));
    const plain = toFold.has(row) ? { ...row, text: w.noConfirmedChange, gist: undefined, blips } : row;
    const isAdded = isUneventful(plain) && addToLast(folded, plain);
    if (!isAdded) folded.push(plain);
  }
  return folded;
}

/** Counts the blips that have passed, and names the last. Looks that led to a confirmed change were none. */
export function describeBlips(w: Wording, rows: readonly LoopRun[], formatTime: (date: Date) => string): string {
  const passed = rows.filter((row, index) => isBlip(row) && isUneventful(rows[index + 1]));
  const last = passed.at(-1);
  if (!last?.gist) return "";
  const count = rows.reduce((sum, { blips = 0 }) => sum + blips, passed.length);
  return w.blips(count, formatTime(new Date(last.at)), describeSummary(w, { ...last.gist, unconfirmed: undefined }));
}

import { diffArrays } from "diff";
import { ClippedText } from "../../system/clip.js";
import { formatLimit, LIMITS } from "../../system/limits.js";
import type { Snapshot } from "./scan.js";

const CONTEXT_LINES = 2;
const LONG_LINE = 1000;
const DIFF_MS = 150;
const MOST_LINES_A_HUNK = 20_000;

/** Lines [from, to) of the old text became lines [newFrom, newTo) of the new. */
type Hunk = { from: number; to: number; newFrom: number; newTo: number };

/** What changed, for a person or a model: compared masked, shown as printed, and within the output cap. */
export function describeChange(before: Snapshot, after: Snapshot): string {
  const out = new ClippedText();
  const print = (mark: string, lines: string[]) => out.push(lines.map((line) => `${mark}${line}\n`).join(""));
  if (before.exitCode !== after.exitCode) out.push(`-exit status ${before.exitCode}\n+exit status ${after.exitCode}\n`);

  const hunks = findHunks(before.masked, after.masked);
  let shownTo = 0;
  for (const [index, { from, to, newFrom, newTo }] of hunks.entries()) {
    const context = (start: number, end: number) => after.lines.slice(start, end).map((line) => around(line, 0));
    const start = Math.max(shownTo, newFrom - CONTEXT_LINES);
    if (index === 0 || start > shownTo) out.push(`@@ line ${start + 1} @@\n`);
    print(" ", context(start, newFrom));
    const [removed, added] = [ends(before.lines.slice(from, to)), ends(after.lines.slice(newFrom, newTo))];
    print("-", focused(removed, added));
    print("+", focused(added, removed));
    shownTo = Math.min(newTo + CONTEXT_LINES, hunks[index + 1]?.newFrom ?? Infinity);
    print(" ", context(newTo, shownTo));
  }
  if (before.hash !== after.hash && !(before.isWhole && after.isWhole)) {
    out.push(`[the output changed; only its first ${formatLimit(LIMITS.diff)} are compared line by line]\n`);
  }
  return out.toString();
}

function findHunks(old: string[], now: string[]): Hunk[] {
  let [start, to, newTo] = [0, old.length, now.length];
  while (start < to && start < newTo && old[start] === now[start]) start++;
  while (to > start && newTo > start && old[to - 1] === now[newTo - 1]) [to, newTo] = [to - 1, newTo - 1];
  if (start === to && start === newTo) return [];
  const whole = { from: start, to, newFrom: start, newTo };
  const parts =
    start < to && start < newTo && diffArrays(old.slice(start, to), now.slice(start, newTo), { timeout: DIFF_MS });
  // Past the time limit, everything between the first and the last difference counts as replaced.
  if (!parts) return [whole];

  const hunks: Hunk[] = [];
  let [at, newAt] = [start, start];
  for (const { added, removed, count } of parts) {
    const [next, newNext] = [added ? at : at + count, removed ? newAt : newAt + count];
    const last = hunks.at(-1);
    if (last && last.to === at && last.newTo === newAt && (added || removed)) [last.to, last.newTo] = [next, newNext];
    else if (added || removed) hunks.push({ from: at, to: next, newFrom: newAt, newTo: newNext });
    [at, newAt] = [next, newNext];
  }
  return hunks;
}

// The cap keeps only a head and a tail, so the middle of a huge hunk need not be rendered.
const ends = (lines: string[]) =>
  lines.length > 2 * MOST_LINES_A_HUNK
    ? [...lines.slice(0, MOST_LINES_A_HUNK), ...lines.slice(-MOST_LINES_A_HUNK)]
    : lines;

/** Of a very long line (minified JSON), only the part where it differs from its counterpart. */
function focused(lines: string[], counterparts: string[]): string[] {
  return lines.map((line, index) => {
    const other = counterparts[index];
    if (line.length <= LONG_LINE || other === undefined) return line;
    let [head, tail] = [0, 0];
    while (head < line.length && line[head] === other[head]) head++;
    while (head + tail < line.length && line.at(-1 - tail) === other.at(-1 - tail)) tail++;
    return around(line, head, line.length - tail);
  });
}

function around(line: string, start: number, end = start): string {
  if (line.length <= LONG_LINE) return line;
  const [from, to] = [Math.max(0, start - LONG_LINE / 4), end + LONG_LINE / 4];
  return `${from > 0 ? "…" : ""}${line.slice(from, to)}${to < line.length ? "…" : ""}`;
}

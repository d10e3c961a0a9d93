import { formatLimit, LIMITS } from "../../system/limits.js";
import { ClippedText } from "../../system/text/clip.js";
import { sharedEnds } from "../../system/text/shared-ends.js";
import { addTo, type Pairing, pairInOrder } from "./pairing.js";
import type { CommandOutput } from "./scan.js";

const CONTEXT_LINES = 2;
const LONG_LINE = 1000;
// A diff may take half of the output that goes with a prompt.
const MAX_DIFF_LENGTH = LIMITS.output / 2;

/** One change in a diff: the `removed` lines were replaced by the lines [from, to) of the new text. */
type Hunk = { removed: string[]; from: number; to: number };

/** Returns a diff within the output cap. Lines are compared after --ignore, but shown as they were printed. */
export function describeChange(before: CommandOutput, after: CommandOutput, given?: Pairing): string {
  const { partners, hidesMoves } = given ?? pairInOrder(before.compared, after.compared);
  const isCut = !before.isWhole || !after.isWhole;
  const hunks = hunksOf(before.lines, after.lines.length, partners);
  if (isCut) trimAtCut(hunks, after.lines.length);

  const removedCount = hunks.reduce((sum, { removed }) => sum + removed.length, 0);
  const addedCount = hunks.reduce((sum, { from, to }) => sum + to - from, 0);
  let text = removedCount + addedCount < MAX_DIFF_LENGTH / 4 ? render(hunks, after.lines, CONTEXT_LINES) : undefined;
  if (text === undefined || text.length > MAX_DIFF_LENGTH) text = render(hunks, after.lines, 0);
  return [
    before.exitCode !== after.exitCode && `-exit status ${before.exitCode}\n+exit status ${after.exitCode}\n`,
    text.length > MAX_DIFF_LENGTH &&
      `[in all, ${removedCount} lines went and ${addedCount} came; a gap in this diff is marked]\n`,
    text,
    hidesMoves && "[too many lines moved to list; only those that came or went are shown]\n",
    isCut &&
      before.hash !== after.hash &&
      `[the output changed; only its first ${formatLimit(LIMITS.diff)} are compared line by line]\n`,
  ]
    .filter(Boolean)
    .join("");
}

/** Trims the last hunk of outputs that were cut, because its extra lines may just lie past the other side's cut. */
function trimAtCut(hunks: Hunk[], length: number): void {
  const last = hunks.at(-1);
  if (last?.to !== length) return;
  hunks.pop();
  const paired = Math.min(last.removed.length, last.to - last.from);
  if (paired > 0) hunks.push({ removed: last.removed.slice(0, paired), from: last.from, to: last.from + paired });
}

function hunksOf(old: string[], length: number, partners: Int32Array): Hunk[] {
  const stays = new Uint8Array(length + 1);
  /** The removed lines, by the index in the new text at which they would have been. */
  const removedAt = new Map<number, string[]>();
  let position = 0;
  for (const [index, partner] of partners.entries()) {
    if (partner >= 0) {
      stays[partner] = 1;
      position = partner + 1;
    } else addTo(removedAt, position, old[index] as string);
  }
  const hunks: Hunk[] = [];
  let from = 0;
  while (from <= length) {
    let to = from;
    while (to < length && !stays[to]) to++;
    const removed = removedAt.get(from) ?? [];
    if (to > from || removed.length > 0) hunks.push({ removed, from, to });
    from = to + 1;
  }
  return hunks;
}

function render(hunks: Hunk[], lines: string[], contextLines: number): string {
  const out = new ClippedText();
  const print = (mark: string, printed: string[]) => {
    if (printed.length > 0) out.push(`${mark}${printed.join(`\n${mark}`)}\n`);
  };
  const context = (start: number, end: number) => lines.slice(start, end).map((line) => around(line, 0));
  let shownTo = 0;
  for (const [index, { removed, from, to }] of hunks.entries()) {
    const start = Math.max(shownTo, from - contextLines);
    if (index === 0 || start > shownTo) out.push(`@@ line ${start + 1} @@\n`);
    print(" ", context(start, from));
    const added = lines.slice(from, to);
    print("-", focused(removed, added));
    print("+", focused(added, removed));
    shownTo = Math.min(to + contextLines, hunks[index + 1]?.from ?? Infinity);
    print(" ", context(to, shownTo));
  }
  return out.toString();
}

/** Shortens each very long line, such as minified JSON, to the part where it differs from its counterpart. */
function focused(lines: string[], counterparts: string[]): string[] {
  return lines.map((line, index) => {
    const other = counterparts[index];
    if (line.length <= LONG_LINE || other === undefined) return line;
    const { head, tail } = sharedEnds(line, other);
    return around(line, head, line.length - tail);
  });
}

function around(line: string, start: number, end = start): string {
  if (line.length <= LONG_LINE) return line;
  const from = Math.max(0, start - LONG_LINE / 4);
  const to = end + LONG_LINE / 4;
  return `${from > 0 ? "…" : ""}${line.slice(from, to)}${to < line.length ? "…" : ""}`;
}

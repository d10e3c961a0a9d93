import { LIMITS } from "../limits.js";
import { clip, GAP } from "./clip.js";

// Shortens output for a model. It keeps the start, the end, and the lines in the middle that stand out.

const ERROR_WORDS =
  /\b(?:error|fatal|panic(?:ked)?|fail(?:ed|ure|ing)?|traceback)\b(?![-_/.]\w)|\w(?:Error|Exception)\b|[✗✕✘]/gi;
const FIRST_WORD = /(?<![^\s[(])\p{L}{2,}(?![^\s:\])])/u;
/** A line stands out if at most this many lines start with the same word. */
const MAX_RARE_COUNT = 3;
const LINES_BEFORE = 2;
const LINES_AFTER = 6;
const MAX_LINE_LENGTH = 400;
/**
 * Output up to this length is kept whole until it is shortened. Past it, only passages about errors are kept from the
 * middle.
 */
const MAX_KEPT_WHOLE = 2 ** 20;

export const isAbridged = (text: string): boolean => text.includes(GAP.trimStart());

/** Shortens `text` to at most `limit` bytes. */
export function abridge(text: string, limit: number): string {
  const plain = clip(text, limit);
  if (plain === text) return text;
  const ends = clip(text, limit / 2);
  const [head = "", ...rest] = ends.split(GAP);
  const tail = rest.at(-1) ?? "";
  // The middle is widened to whole lines, including those that the head and the tail cut through.
  const middle = text.slice(head.lastIndexOf("\n") + 1, text.indexOf("\n", text.length - tail.length) + 1 || undefined);
  const picked = notablePassages(middle.split("\n"), limit / 4);
  if (!picked) return plain;
  const headAndTail = clip(text, limit - Buffer.byteLength(picked + GAP)).split(GAP);
  const isShownAnyway = picked.split(GAP).every((passage) => plain.includes(passage));
  return isShownAnyway ? plain : [headAndTail[0], picked, headAndTail.at(-1)].join(GAP);
}

/** Picks passages that fit in `room` bytes: first those around errors, then those around unusual lines. */
function notablePassages(lines: string[], room: number): string {
  const words = lines.map((line) => FIRST_WORD.exec(line.slice(0, MAX_LINE_LENGTH))?.[0]);
  const counts = new Map<string | undefined, number>();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  // A line can be unusual only if most lines are alike.
  const hasRoutine = counts.size < lines.length / 4;
  const isRare = (position: number) =>
    hasRoutine && words[position] !== undefined && (counts.get(words[position]) as number) <= MAX_RARE_COUNT;
  const hasErrorWord = (position: number) => (lines[position] as string).search(ERROR_WORDS) >= 0;
  const indexes = [...lines.keys()];
  const errors = indexes.filter(hasErrorWord);

  const picked = new Set<number>();
  let left = room;
  for (const position of [...errors.filter(isRare), ...errors, ...indexes.filter(isRare)]) {
    const passage = indexes
      .slice(Math.max(0, position - LINES_BEFORE), position + LINES_AFTER + 1)
      .filter((near) => !picked.has(near));
    left -= passage.reduce((sum, near) => sum + Buffer.byteLength(shortened(lines[near])) + 1, 0);
    if (passage.length > 0) left -= Buffer.byteLength(GAP);
    if (left < 0) break;
    for (const near of passage) picked.add(near);
  }
  const inOrder = [...picked].sort((a, b) => a - b);
  const separatorBefore = (position: number) => (picked.has(position - 1) ? "\n" : GAP);
  return inOrder
    .map((position, index) => (index > 0 ? separatorBefore(position) : "") + shortened(lines[position]))
    .join("");
}

const shortened = (line = "") =>
  line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH).toWellFormed()}…` : line;

/** Collects output of any length in bounded memory. */
export class AbridgedText {
  private head = "";
  /** The passages about errors from the middle that has been dropped. */
  private errors = "";
  private tail = "";

  push(text: string): void {
    if (this.head.length <= LIMITS.output) this.head += text;
    else this.tail += text;
    if (this.tail.length <= MAX_KEPT_WHOLE) return;
    this.keepErrorPassages(this.tail.slice(0, -LIMITS.output));
    this.tail = this.tail.slice(-LIMITS.output);
  }

  toString(): string {
    return abridge(this.head + this.errors + this.tail, LIMITS.output);
  }

  private keepErrorPassages(text: string): void {
    this.errors ||= "\n";
    let keptTo = 0;
    for (const { index } of this.errors.length < LIMITS.output ? text.matchAll(ERROR_WORDS) : []) {
      if (this.errors.length >= LIMITS.output) break;
      if (index < keptTo) continue;
      const from = Math.max(keptTo, index - MAX_LINE_LENGTH);
      keptTo = index + 2 * MAX_LINE_LENGTH;
      this.errors += `${text.slice(from, keptTo)}\n`;
    }
  }
}

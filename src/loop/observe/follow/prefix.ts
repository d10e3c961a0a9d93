import { matchAt } from "../../../system/text/match-at.js";

// `docker logs -t`, `journalctl` and their like put the same words, but for the digits, before every line.

const WORD = /\S+/y;
const BLANKS = /\s*/y;
const MAX_PREFIX_WORDS = 12;

/** `line` without the words that it shares with the start of `first`, and the blanks that both have after them. */
export function withoutPrefix(line: string, first: string): string {
  let index = 0;
  let firstAt = 0;
  for (let words = 0; words < MAX_PREFIX_WORDS; words++) {
    const word = matchAt(WORD, line, index);
    const firstWord = matchAt(WORD, first, firstAt);
    if (!word || !areAlike(word, firstWord)) break;
    index += word.length;
    firstAt += firstWord.length;

    const gap = matchAt(BLANKS, line, index).length;
    const firstGap = matchAt(BLANKS, first, firstAt).length;
    // Two lines that are alike to the end of the first are two of a kind.
    if (firstAt + firstGap === first.length) return line;
    const isIndented = gap > firstGap && !isPadded(line, index + gap, first, firstAt + firstGap);
    if (isIndented) return line.slice(index + firstGap);
    index += gap;
    firstAt += firstGap;
  }
  return line.slice(index);
}

const isDigit = (char = "") => char >= "0" && char <= "9";

/** But for their digits. It is asked of every line of a flood, so it makes no copies. */
function areAlike(one: string, other: string): boolean {
  let index = 0;
  let otherAt = 0;
  for (;;) {
    while (isDigit(one[index])) index++;
    while (isDigit(other[otherAt])) otherAt++;
    if (one[index] !== other[otherAt]) return false;
    if (index === one.length) return true;
    index++;
    otherAt++;
  }
}

/** A level or a number that ends in the same column as the word above it, as ` INFO` does under `ERROR`. */
function isPadded(line: string, index: number, first: string, firstAt: number): boolean {
  const word = matchAt(WORD, line, index);
  const isAligned = index + word.length === firstAt + matchAt(WORD, first, firstAt).length;
  return isAligned && /^(?:\d|[A-Z]+\b)/.test(word);
}

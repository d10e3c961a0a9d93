import { matchAt } from "../../../system/text/match-at.js";

// `docker logs -t`, `journalctl` and their like put the same words, but for the digits, before every line.

const WORD = /\S+/y;
const BLANKS = /\s*/y;
const MAX_PREFIX_WORDS = 12;

/** `line` without the words that it shares with the start of `first`, and the blanks that both have after them. */
export function withoutPrefix(line: string, first: string): string {
  let at = 0;
  let firstAt = 0;
  for (let words = 0; words < MAX_PREFIX_WORDS; words++) {
    const word = matchAt(WORD, line, at);
    const firstWord = matchAt(WORD, first, firstAt);
    if (!word || !areAlike(word, firstWord)) break;
    at += word.length;
    firstAt += firstWord.length;

    const gap = matchAt(BLANKS, line, at).length;
    const firstGap = matchAt(BLANKS, first, firstAt).length;
    // Two lines that are alike to the end of the first are two of a kind.
    if (firstAt + firstGap === first.length) return line;
    const isIndented = gap > firstGap && !isPadded(line, at + gap, first, firstAt + firstGap);
    if (isIndented) return line.slice(at + firstGap);
    at += gap;
    firstAt += firstGap;
  }
  return line.slice(at);
}

const isDigit = (char = "") => char >= "0" && char <= "9";

/** But for their digits. It is asked of every line of a flood, so it makes no copies. */
function areAlike(one: string, other: string): boolean {
  let at = 0;
  let otherAt = 0;
  for (;;) {
    while (isDigit(one[at])) at++;
    while (isDigit(other[otherAt])) otherAt++;
    if (one[at] !== other[otherAt]) return false;
    if (at === one.length) return true;
    at++;
    otherAt++;
  }
}

/** A level or a number that ends in the same column as the word above it, as ` INFO` does under `ERROR`. */
function isPadded(line: string, at: number, first: string, firstAt: number): boolean {
  const word = matchAt(WORD, line, at);
  const isAligned = at + word.length === firstAt + matchAt(WORD, first, firstAt).length;
  return isAligned && /^(?:\d|[A-Z]+\b)/.test(word);
}

import { matchAt } from "../../system/text/match-at.js";

// `docker logs -t` and `journalctl` put a prefix before every line, in which only the digits vary.

const WORD = /\S+/y;
const BLANKS = /\s*/y;
const MAX_PREFIX_WORDS = 12;

/** Returns `line` without the leading words and blanks that it shares with `first`. */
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
    // If the lines are alike up to the end of `first`, the shared part is the message and not a prefix.
    if (firstAt + firstGap === first.length) return line;
    const isIndented = gap > firstGap && !isPadded(line, index + gap, first, firstAt + firstGap);
    if (isIndented) return line.slice(index + firstGap);
    index += gap;
    firstAt += firstGap;
  }
  return line.slice(index);
}

const [ZERO, NINE] = [0x30, 0x39];

/** Returns the index of the first character from `start` on that is no digit. */
function skipDigits(word: string, start: number): number {
  let index = start;
  while (index < word.length && word.charCodeAt(index) >= ZERO && word.charCodeAt(index) <= NINE) index++;
  return index;
}

/**
 * Whether two words are equal apart from their digits. It runs on every line of a busy stream, so it copies nothing.
 */
function areAlike(one: string, other: string): boolean {
  let index = 0;
  let otherAt = 0;
  for (;;) {
    index = skipDigits(one, index);
    otherAt = skipDigits(other, otherAt);
    if (index === one.length || otherAt === other.length) return index === one.length && otherAt === other.length;
    if (one.charCodeAt(index) !== other.charCodeAt(otherAt)) return false;
    index++;
    otherAt++;
  }
}

/** Whether the blanks only right-align a level or a number with the word above, as in ` INFO` under `ERROR`. */
function isPadded(line: string, index: number, first: string, firstAt: number): boolean {
  const word = matchAt(WORD, line, index);
  const isAligned = index + word.length === firstAt + matchAt(WORD, first, firstAt).length;
  return isAligned && /^(?:\d|[A-Z]+\b)/.test(word);
}

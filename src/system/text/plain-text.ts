// A byte-order mark is removed wherever it stands, because `tail -F` passes one on from each new file.
const CONTROLS = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff]/g;
// Matches escape sequences. A title or clipboard sequence also ends at a line break, so that an unfinished one cannot
// hide the rest. C1 characters are usually damaged text, so only CSI followed by a number counts as a sequence.
const SEQUENCES =
  /\x1b[\]PX^_][^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)?|\x1b\[[0-?]*[ -/]*[@-~]?|\x1b[ -/]*[0-~]?|\x9b[\d;]+[A-Za-z]/g;
const UNFINISHED = /(?:\x1b[\]PX^_][^\x07\x1b\x9c\n]*\x1b?|\x1b\[[0-?]*[ -/]*|\x1b[ -/]*|\x9b[\d;]*)$/;
const TO_FIRST_COLUMN = /\x1b\[[01]?G/g;
const MAX_SEQUENCE_LENGTH = 1 << 16;

/** Drops escape sequences and control characters, and makes every line end in LF. */
export const plainText = (text: string): string => keepEveryRedraw(text.replace(SEQUENCES, "")).replace(CONTROLS, "");

// A program redraws a line, such as a progress bar, after a carriage return. The next two functions are the ways to
// handle that.

export const keepEveryRedraw = (text: string): string => text.replace(/\r+\n?/g, "\n");

export function keepLastRedraw(text: string): string {
  if (!text.includes("\r")) return text;
  return text.replace(/[^\n]+/g, (line) => line.split("\r").findLast(Boolean) ?? "");
}

/** Transforms text that arrives in chunks. It may buffer some until `flush`. */
export interface ChunkFilter {
  push(chunk: string): string;
  flush(): string;
}

/** Removes escape sequences and control characters from output, but keeps carriage returns. It never splits a CRLF. */
export class OutputCleaner implements ChunkFilter {
  private unfinished = "";
  private pendingReturn = "";

  push(chunk: string): string {
    const text = this.unfinished + chunk;
    const cut = UNFINISHED.exec(text)?.index ?? text.length;
    this.unfinished = text.slice(cut, cut + MAX_SEQUENCE_LENGTH);
    const drawn = text.slice(0, cut).replace(TO_FIRST_COLUMN, "\r");
    const plain = this.pendingReturn + drawn.replace(SEQUENCES, "").replace(CONTROLS, "");
    let end = plain.length;
    while (plain[end - 1] === "\r") end--;
    this.pendingReturn = end < plain.length ? "\r" : "";
    return plain.slice(0, end);
  }

  flush(): string {
    const held = this.pendingReturn;
    this.pendingReturn = "";
    return held;
  }
}

/** Does what `plainText` does, for text that arrives in chunks. */
export class PlainTextCleaner extends OutputCleaner {
  override push(chunk: string): string {
    return keepEveryRedraw(super.push(chunk));
  }

  override flush(): string {
    return keepEveryRedraw(super.flush());
  }
}

/** Replaces every character that could hide or reorder part of a line with a visible escape. */
export const escapeInvisible = (text: string): string =>
  text.replace(/(?! )[\p{Cc}\p{Cf}\p{Z}]/gu, (char) => {
    const named = { "\n": "\\n", "\r": "\\r", "\t": "\\t" }[char];
    const code = (char.codePointAt(0) ?? 0).toString(16);
    return named ?? (code.length > 2 ? `\\u{${code}}` : `\\x${code.padStart(2, "0")}`);
  });

/**
 * Makes one plain line of at most `length` characters. It is a copy, because a slice would keep all of `text` in
 * memory.
 */
export function oneLine(text: string, length: number): string {
  const line = plainText(text.slice(0, length * 8))
    .replace(/\s+/g, " ")
    .trim();
  const hasUnreadText = /\S/.test(text.slice(length * 8));
  if (line.length <= length && !hasUnreadText) return copyOf(line);
  const start = line.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "");
  return copyOf(`${start}…`);
}

/** In V8, a slice of a string keeps the whole string alive. Slicing a joined string makes V8 copy it first. */
export const copyOf = (text: string): string => ` ${text}`.slice(1);

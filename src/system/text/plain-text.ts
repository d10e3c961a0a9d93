const CONTROLS = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;
// A string sequence (title, clipboard) also ends with its line, so that an unfinished one cannot hide the rest.
const SEQUENCES =
  /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)?|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?|\x1b[ -/]*[0-~]?/g;
const UNFINISHED =
  /(?:(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90\x98\x9c-\x9f\n]*\x1b?|(?:\x1b\[|\x9b)[0-?]*[ -/]*|\x1b[ -/]*)$/;
const TO_FIRST_COLUMN = /\x1b\[[01]?G/g;
const LONGEST_SEQUENCE = 1 << 16;

/** Drops escape sequences and control characters, and makes every line end in LF. */
export const plainText = (text: string): string =>
  text
    .replace(SEQUENCES, "")
    .replace(/\r+\n?/g, "\n")
    .replace(CONTROLS, "");

/** Of each line that was redrawn after a CR, the last drawing. */
export const lastDrawings = (text: string): string =>
  text.includes("\r") ? text.replace(/[^\n]+/g, (line) => line.split("\r").findLast(Boolean) ?? "") : text;

/** `plainText` for text that arrives in chunks, which may split a sequence or a CRLF. */
export class PlainTextStream {
  private held = "";
  private afterReturn = false;

  /** `keepsReturns` leaves every CR as it is, for `lastDrawings`. */
  constructor(private readonly keepsReturns = false) {}

  push(chunk: string): string {
    const text = this.held + chunk;
    const cut = UNFINISHED.exec(text)?.index ?? text.length;
    this.held = text.slice(cut, cut + LONGEST_SEQUENCE);
    if (this.keepsReturns)
      return text.slice(0, cut).replace(TO_FIRST_COLUMN, "\r").replace(SEQUENCES, "").replace(CONTROLS, "");
    const ready = text.slice(0, cut).replace(SEQUENCES, "");
    const fresh = this.afterReturn ? ready.replace(/^\r*\n?/, "") : ready;
    if (ready) this.afterReturn = ready.endsWith("\r");
    return plainText(fresh);
  }
}

/** Spells out every character that could hide or reorder part of a line. */
export const visible = (text: string): string =>
  text.replace(/(?! )[\p{Cc}\p{Cf}\p{Z}]/gu, (char) => {
    const named = { "\n": "\\n", "\r": "\\r", "\t": "\\t" }[char];
    const code = (char.codePointAt(0) ?? 0).toString(16);
    return named ?? (code.length > 2 ? `\\u{${code}}` : `\\x${code.padStart(2, "0")}`);
  });

export function oneLine(text: string, length: number): string {
  const line = plainText(text.slice(0, length * 8))
    .replace(/\s+/g, " ")
    .trim();
  return line.length > length ? `${line.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…` : line;
}

/** A piece of a string keeps all of it alive. A copy does not. */
export const copyOf = (text: string): string => Buffer.from(text, "utf16le").toString("utf16le");

import { markFor } from "./mark.js";

const BEGIN = /BEGIN [A-Z\d ]*PRIVATE KEY/;
const END = /END [A-Z\d ]*PRIVATE KEY/;
/** JSON and `.env` files write a key's line breaks as `\n`. */
const LINE_BREAKS = /((?:\r|\\{1,4}r)?(?:\n|\\{1,4}n))/;
/**
 * A key's lines are base64. Behind a log's prefix, they are known by their length or their padding, and otherwise by
 * standing alone.
 */
const BODY = /(?:[A-Za-z\d+]|\\?\/){20,20000}={0,2}|(?<!\S)[A-Za-z\d+/]{2,}={1,2}(?!\S)|^\s*[\w+/-]{4,}\s*$/g;

// A text may only mention how a key begins, or be cut off inside one. These limits keep the rest of it readable.
export const MAX_KEY_LINES = 400;
const MAX_OTHER_LINES_IN_A_ROW = 10;

const maskBody = (line: string) => line.replace(BODY, markFor);

/** Masks the body of each private key in a text that comes as whole lines. Its first and last line stay. */
export class PrivateKeys {
  private linesLeft = 0;
  private otherLines = 0;

  mask(text: string): string {
    if (this.linesLeft === 0 && !text.includes("PRIVATE KEY")) return text;
    // The lines are at the even indexes, and their breaks between them.
    const parts = text.split(LINE_BREAKS);
    for (let index = 0; index < parts.length; index += 2) {
      const line = parts[index] as string;
      if (BEGIN.test(line)) this.begin();
      if (this.linesLeft > 0) parts[index] = this.maskInKey(line);
      else if (END.test(line)) maskBefore(parts, index);
    }
    return parts.join("");
  }

  private begin(): void {
    this.linesLeft = MAX_KEY_LINES;
    this.otherLines = 0;
  }

  private maskInKey(line: string): string {
    if (!line) return line;
    const masked = maskBody(line);
    this.otherLines = masked === line ? this.otherLines + 1 : 0;
    const isOver = END.test(line) || this.otherLines > MAX_OTHER_LINES_IN_A_ROW;
    this.linesLeft = isOver ? 0 : this.linesLeft - 1;
    return masked;
  }
}

/** Masks a key whose start is missing, as in the output of `tail`. */
function maskBefore(parts: string[], end: number): void {
  for (let index = end - 2; index >= 0; index -= 2) {
    const masked = maskBody(parts[index] as string);
    if (masked === parts[index]) return;
    parts[index] = masked;
  }
}

import { isUtf8 } from "node:buffer";
import type { TextDecoder as Decoder } from "node:util";
import { usageError } from "../failure.js";
import { formatLimit } from "../limits.js";

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";
/**
 * Matches a line of UTF-8 with a broken character. Reading such a line as Windows-1252 would garble all of its other
 * characters too.
 */
const DAMAGED_UTF8 =
  /[\xc2-\xc5\xd0\xd1][\x80-\xbf]|(?:[\xc2-\xdf][\x80-\xbf]){2}|[\xe0-\xf4][\x80-\xbf](?:[\x80-\xbf]|$)|[\x81\x8d\x8f\x90\x9d]/;
const LINE_END = /\r{0,2}\n|\r/g;

/** Detects the encoding from the byte-order mark, or else from the zero byte that an ASCII character has in UTF-16. */
export function detectEncoding([first, second]: Uint8Array): Encoding {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return "utf-8";
}

/**
 * Decodes a text file however it was saved. It drops a BOM, makes line ends LF, and reads non-UTF-8 lines as
 * Windows-1252.
 */
export function decodeText(bytes: Buffer, encoding = detectEncoding(bytes)): string {
  const decoder = new LineDecoder(encoding);
  return [...decoder.push(bytes), decoder.end()].join("\n");
}

/** Yields the lines of a stream, decoded as `decodeText` does. A line over `limit` bytes is an error. */
export async function* readLines(chunks: AsyncIterable<Buffer>, limit: number): AsyncGenerator<string> {
  const decoder = new LineDecoder(undefined, limit);
  for await (const chunk of chunks) yield* decoder.push(chunk);
  const last = decoder.end();
  if (last) yield last;
}

/** Decodes chunks into lines. An unfinished line is kept as raw bytes, in a string with one character for each byte. */
class LineDecoder {
  /** The first byte is kept here until there are enough to detect the encoding. */
  private start = Buffer.alloc(0);
  private utf16?: Decoder;
  private line = "";
  private isAfterReturn = false;

  constructor(
    private encoding: Encoding | undefined,
    private readonly limit = Infinity,
  ) {}

  *push(chunk: Buffer): Generator<string> {
    const bytes = this.withoutUtf16(chunk).toString("latin1");
    if (!bytes) return;
    const fresh = this.isAfterReturn ? bytes.replace(/^\r?\n/, "") : bytes;
    this.isAfterReturn = bytes.endsWith("\r");
    const pieces = fresh.split(LINE_END);
    for (const [index, piece] of pieces.entries()) {
      this.line = index === 0 ? this.line + piece : piece;
      if (this.line.length > this.limit)
        throw usageError(`a line is longer than the limit of ${formatLimit(this.limit)}`);
      if (index < pieces.length - 1) yield decodeLine(this.line);
    }
  }

  /** Returns the last line, which has no line end. */
  end(): string {
    const rest = this.start.toString("latin1").replace(LINE_END, "");
    return decodeLine(this.line + rest) + (this.utf16?.decode() ?? "");
  }

  private withoutUtf16(chunk: Buffer): Buffer {
    const bytes = this.start.length > 0 ? Buffer.concat([this.start, chunk]) : chunk;
    const isTooShort = !this.encoding && bytes.length < 2;
    this.start = Buffer.from(isTooShort ? bytes : []);
    if (isTooShort) return Buffer.alloc(0);
    this.encoding ??= detectEncoding(bytes);
    if (this.encoding === "utf-8") return bytes;
    this.utf16 ??= new TextDecoder(this.encoding);
    return Buffer.from(this.utf16.decode(bytes, { stream: true }));
  }
}

// Each line is decoded alone, so that one stray byte cannot change how the others are read.
function decodeLine(byteText: string): string {
  if (!/[\x80-\xff]/.test(byteText)) return byteText;
  const bytes = Buffer.from(byteText, "latin1");
  if (isUtf8(bytes) || DAMAGED_UTF8.test(byteText)) return bytes.toString().replace(/^\ufeff/, "");
  // Without `stream`, Node 20 takes a short cut that reads this encoding as Latin-1.
  return new TextDecoder("windows-1252").decode(bytes, { stream: true });
}

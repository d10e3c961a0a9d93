import { isUtf8 } from "node:buffer";
import { readSync, statSync } from "node:fs";
import { usageError } from "../failure.js";
import { formatLimit } from "../limits.js";

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";
/** Whole UTF-8 characters, most of one at the end, or a byte that Windows-1252 lacks. A cut then costs one character. */
const DAMAGED_UTF8 =
  /[\xc2-\xc5\xd0\xd1][\x80-\xbf]|(?:[\xc2-\xdf][\x80-\xbf]){2}|[\xe0-\xf4][\x80-\xbf](?:[\x80-\xbf]|$)|[\x81\x8d\x8f\x90\x9d]/;
const LINE_END = /\r{0,2}\n|\r/g;

/** By the byte-order mark, or else by the zero byte that UTF-16 gives an ASCII first character. */
export function detectEncoding([first, second]: Uint8Array): Encoding {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return "utf-8";
}

/** The text of a file however it was saved: no BOM, LF line ends, and Windows-1252 in lines that are not UTF-8. */
export function decodeText(bytes: Buffer, encoding = detectEncoding(bytes)): string {
  if (encoding === "utf-8" && isUtf8(bytes))
    return bytes
      .toString()
      .replace(/^\ufeff/, "")
      .replace(LINE_END, "\n");
  if (encoding !== "utf-8") return new TextDecoder(encoding).decode(bytes).replace(LINE_END, "\n");
  return bytes.toString("latin1").split(LINE_END).map(decodeLine).join("\n");
}

/** Before a file is read whole: a pipe or a device might never end. */
export function checkSmallFile(path: string, limit: number): void {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error("it is not a regular file");
  if (stats.size > limit) throw new Error(`it is larger than the limit of ${formatLimit(limit)}`);
}

/** Fewer than `length` bytes where the file ends first. */
export function readAtSync(fd: number, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  return bytes.subarray(0, readSync(fd, bytes, 0, length, position));
}

/** Up to `limit` bytes of a stream; `whole` says whether that was all of it. */
export async function readAtMost(chunks: AsyncIterable<Uint8Array>, limit: number) {
  const kept: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    kept.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  return { bytes: Buffer.concat(kept, Math.min(size, limit)), whole: size <= limit };
}

/** The lines of a stream, decoded like `decodeText`. A line past `limit` bytes is an error. */
export async function* readLines(chunks: AsyncIterable<Buffer>, limit: number): AsyncGenerator<string> {
  let line = "";
  let afterReturn = false;
  for await (const bytes of asByteText(chunks)) {
    const pieces = (afterReturn ? bytes.replace(/^\r?\n/, "") : bytes).split(LINE_END);
    if (bytes) afterReturn = bytes.endsWith("\r");
    for (const [index, piece] of pieces.entries()) {
      line += piece;
      if (line.length > limit) throw usageError(`a line is longer than the limit of ${formatLimit(limit)}`);
      if (index === pieces.length - 1) break;
      yield decodeLine(line);
      line = "";
    }
  }
  if (line) yield decodeLine(line);
}

// Each line is decoded alone, so that one stray byte cannot change how the others are read.
function decodeLine(byteText: string): string {
  if (!/[\x80-\xff]/.test(byteText)) return byteText;
  const bytes = Buffer.from(byteText, "latin1");
  if (isUtf8(bytes) || DAMAGED_UTF8.test(byteText)) return bytes.toString().replace(/^\ufeff/, "");
  // Without `stream`, Node 20 takes a short cut that reads this encoding as Latin-1.
  return new TextDecoder("windows-1252").decode(bytes, { stream: true });
}

/** A stream as strings of one character a byte, with UTF-16 turned into UTF-8. */
async function* asByteText(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let start = Buffer.alloc(0);
  let recode: ((bytes: Buffer) => Buffer) | undefined;
  for await (const chunk of chunks) {
    if (recode) {
      yield recode(chunk).toString("latin1");
      continue;
    }
    start = Buffer.concat([start, chunk]);
    if (start.length < 2) continue;
    const encoding = detectEncoding(start);
    const decoder = new TextDecoder(encoding);
    recode = (bytes) => (encoding === "utf-8" ? bytes : Buffer.from(decoder.decode(bytes, { stream: true })));
    yield recode(start).toString("latin1");
  }
  if (!recode) yield start.toString("latin1");
}

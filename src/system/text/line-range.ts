import { type FileHandle, open, realpath, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { formatLimit, LIMITS } from "../limits.js";
import type { Mask } from "../masking/masker.js";
import { MAX_KEY_LINES } from "../masking/private-keys.js";
import { clip } from "./clip.js";
import { plainText } from "./plain-text.js";
import { decodeText, encodingOf, readLines } from "./text-file.js";

// The limit leaves room for a note within the output cap.
const MAX_BYTES = LIMITS.output - 256;
const MAX_LINE_LENGTH = 1 << 26;
const CUT = `cut at ${formatLimit(LIMITS.output)}`;

interface Range {
  lines: string[];
  note?: string;
}

/** Resolves links as far as the path exists. */
export const realPath = (path: string): Promise<string> =>
  realpath(path).catch(async () =>
    path === dirname(path) ? path : join(await realPath(dirname(path)), basename(path)),
  );

/** Reads lines `start` to `end` of a text file, within the output cap. Negative numbers count from its end. */
export async function readRange(path: string, start: number, end: number | undefined, signal: AbortSignal, mask: Mask) {
  const stats = await stat(path);
  // Only a regular file is opened, because opening a pipe or a device can block for ever.
  if (!stats.isFile()) throw new Error(stats.isDirectory() ? "it is a directory" : "it is not a regular file");
  const last = end === undefined || end === -1 ? Infinity : end;
  const countFromSameEnd = last > 0 === start > 0;
  if (last !== Infinity && (last < start || !countFromSameEnd)) {
    throw new Error(`lines ${start} to ${end} are not a range`);
  }
  const file = await open(path);
  try {
    const head = await readAt(file, 0, 1024);
    if (decodeText(head).includes("\0")) throw new Error("it is a binary file");
    if (start < 0) return await readTail(file, stats.size, encodingOf(head), start, last, mask);
    return await readFrom(file, start, last, signal, mask);
  } finally {
    await file.close();
  }
}

async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

async function readFrom(
  file: FileHandle,
  start: number,
  last: number,
  signal: AbortSignal,
  mask: Mask,
): Promise<Range> {
  const lines: string[] = [];
  let number = 0;
  let room = MAX_BYTES;
  for await (const raw of readLines(file.createReadStream({ start: 0, signal }), MAX_LINE_LENGTH)) {
    number++;
    // The lines just before the range are masked too, because a private key may begin there.
    if (number < start - MAX_KEY_LINES) continue;
    const line = mask(plainText(raw));
    if (number < start) continue;
    room -= Buffer.byteLength(line) + 1;
    if (room < 0 && lines.length === 0) return { lines: [clip(line, MAX_BYTES)], note: `line ${number} was ${CUT}` };
    if (room < 0) return { lines, note: `${CUT}; go on from line ${number}, or read the tail with a negative start` };
    lines.push(line);
    if (number === last) break;
  }
  return { lines, note: lines.length === 0 ? `the file has ${number} line(s)` : undefined };
}

async function readTail(file: FileHandle, size: number, encoding: string, start: number, last: number, mask: Mask) {
  // Four times the cap in bytes is enough for all the lines that can be returned, even in UTF-16 with CRLF.
  const from = Math.max(0, size - (size % 2) - 4 * LIMITS.output);
  const bytes = await readAt(file, from, size - from);
  const all = mask(plainText(decodeText(bytes, encoding))).split("\n");
  // The start of the first line is dropped, because the cut may have split a character or a secret.
  if (from > 0) all[0] = all[0]?.slice(1024) ?? "";
  if (all.at(-1) === "") all.pop();
  const wanted = all.slice(start, last === Infinity ? undefined : last + 1);

  let count = 0;
  let room = MAX_BYTES;
  for (const line of wanted.toReversed()) {
    room -= Buffer.byteLength(line) + 1;
    if (room < 0) break;
    count++;
  }
  const lines = count > 0 ? wanted.slice(-count) : wanted.slice(-1).map((line) => clip(line, MAX_BYTES));
  const wasCut = room < 0 || (from > 0 && -start >= all.length);
  return { lines, note: wasCut ? `${CUT}: earlier lines are left out` : undefined };
}

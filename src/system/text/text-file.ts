import { isUtf8 } from "node:buffer";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { usageError } from "../failure.js";
import { formatLimit } from "../limits.js";

// Text is UTF-8, unless a byte-order mark says that it is UTF-16. Nothing is guessed.

const LINE_END = /\r{0,2}\n|\r/g;
export const SAVE_AS_UTF8 = "it is not valid text; save it as UTF-8";

export const encodingOf = (start: Uint8Array): string => getBOMEncoding(start) ?? "utf-8";

/** Decodes data, in which a bad byte becomes U+FFFD. Bytes from the middle of a file need that file's `encoding`. */
export const decodeText = (bytes: Uint8Array, encoding?: string): string =>
  legacyHookDecode(bytes, encoding).replace(LINE_END, "\n");

export const hadBadBytes = (text: string, bytes: Uint8Array): boolean =>
  text.includes("\ufffd") && encodingOf(bytes) === "utf-8" && !isUtf8(bytes);

/** Decodes a file of instructions, which must not be garbled. */
export function decodeExactly(bytes: Uint8Array): string {
  const text = decodeText(bytes);
  if (hadBadBytes(text, bytes) || text.includes("\0")) throw new Error(SAVE_AS_UTF8);
  return text;
}

/**
 * Yields the lines of a stream as they come. A line over `limit` characters is an error, as a bad byte is if
 * `fatal`.
 */
export async function* readLines(chunks: AsyncIterable<Uint8Array>, limit: number, { fatal = false } = {}) {
  let unfinished = "";
  let isAfterReturn = false;
  for await (const text of decodeStream(chunks, fatal)) {
    const lines: string[] = (isAfterReturn ? text.replace(/^\r?\n/, "") : text).split(LINE_END);
    if (text) isAfterReturn = text.endsWith("\r");
    lines[0] = unfinished + lines[0];
    const isTooLong = lines.some((line) => line.length > limit);
    if (isTooLong) throw usageError(`a line is longer than the limit of ${formatLimit(limit)}`);
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
  if (unfinished) yield unfinished;
}

async function* decodeStream(chunks: AsyncIterable<Uint8Array>, fatal: boolean): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const chunk of chunks) {
    decoder ??= new TextDecoder(encodingOf(chunk), { fatal });
    yield decoder.decode(chunk, { stream: true });
  }
  yield decoder?.decode() ?? "";
}

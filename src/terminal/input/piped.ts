import { fstatSync } from "node:fs";
import { usageError } from "../../system/failure.js";
import { formatLimit, LIMITS } from "../../system/limits.js";
import { readAtMost } from "../../system/text/bytes.js";
import { plainText } from "../../system/text/plain-text.js";
import { decodeText, readLines } from "../../system/text/text-file.js";

const HINT_AFTER_MS = 3000;

export const isPipe = (): boolean => fstatSync(0).isFIFO();

/**
 * Whether stdin comes from `|` or `<`. A socket does not count, because a parent program may leave an empty one there.
 */
export const isRedirected = (): boolean => isPipe() || fstatSync(0).isFile();

/** Yields a script's lines. They are read only as they are needed, and an overlong one ends the script. */
export async function* scriptLines(): AsyncGenerator<{ text: string }> {
  for await (const text of readLines(process.stdin, LIMITS.line)) {
    if (text.includes("\0")) throw usageError("the piped input is binary data, not lines of text");
    yield { text };
  }
}

/** Reads all of stdin, to send with a prompt. */
export async function pipedInput(hint: (text: string) => void): Promise<string> {
  const timer = setTimeout(hint, HINT_AFTER_MS, "waiting for the end of piped input (add </dev/null to send none)");
  const { bytes, whole } = await readAtMost(process.stdin, LIMITS.pipedInput).finally(() => clearTimeout(timer));
  if (!whole) throw usageError(`the piped input is larger than the limit of ${formatLimit(LIMITS.pipedInput)}`);
  const text = decodeText(bytes);
  if (text.includes("\0")) throw usageError("the piped input is binary data, not text");
  return plainText(text);
}

import { fstatSync } from "node:fs";
import { usageError } from "../../system/failure.js";
import { formatLimit, LIMITS } from "../../system/limits.js";
import { readAtMost } from "../../system/text/bytes.js";
import { plainText } from "../../system/text/plain-text.js";
import { decodeText, hadBadBytes, readLines, SAVE_AS_UTF8 } from "../../system/text/text-file.js";

const HINT_AFTER_MS = 3000;

export const isPipe = (): boolean => fstatSync(0).isFIFO();

/**
 * Whether stdin comes from `|` or `<`. A socket does not count, because a parent program may leave an empty one there.
 */
export const isRedirected = (): boolean => isPipe() || fstatSync(0).isFile();

/** Yields a script's lines. They are read only as they are needed, and an overlong one ends the script. */
export async function* scriptLines(): AsyncGenerator<{ text: string }> {
  try {
    for await (const text of readLines(process.stdin, LIMITS.line, { fatal: true })) {
      if (text.includes("\0")) throw new TypeError("binary data");
      yield { text };
    }
  } catch (error) {
    throw error instanceof TypeError ? usageError(`cannot run the piped script: ${SAVE_AS_UTF8}`) : error;
  }
}

/** Reads all of stdin, to send with a prompt. */
export async function pipedInput(notice: (level: "info" | "warning", text: string) => void): Promise<string> {
  const hint = () => notice("info", "waiting for the end of piped input (add </dev/null to send none)");
  const timer = setTimeout(hint, HINT_AFTER_MS);
  const { bytes, whole } = await readAtMost(process.stdin, LIMITS.pipedInput).finally(() => clearTimeout(timer));
  if (!whole) throw usageError(`the piped input is larger than the limit of ${formatLimit(LIMITS.pipedInput)}`);
  const text = decodeText(bytes);
  if (text.includes("\0")) throw usageError("the piped input is binary data, not text");
  if (hadBadBytes(text, bytes)) notice("warning", "the piped input is not valid UTF-8, so some bytes go as U+FFFD");
  return plainText(text);
}

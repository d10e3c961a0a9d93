import { usageError } from "../../system/failure.js";
import { formatLimit, LIMITS } from "../../system/limits.js";
import { splitWords } from "../../system/text/words.js";

// Matches code in Markdown, and also a quoted program for awk, sed or perl, which people seldom mark as code.
const CODE =
  /^[ \t]*(```|~~~)[\s\S]*?(?:^[ \t]*\1|$(?![\s\S]))|^(?: {4}|\t).*|(`{1,3})[^`\n][^\n]{0,2000}?\2|\b(?:awk|sed|perl) [^'\n]{0,80}'[^'\n]{0,2000}'|'[^'\n{]{0,200}\{[^'\n]{0,2000}'/gm;
// Matches a placeholder, but not an amount of money such as `$1,200` or `$1.50`.
const PLACEHOLDER = /(\\?)\$(ARGUMENTS(?:\[\d+\])?|[1-9](?![.,]?\d))|\\\$(?=\d)/g;

/**
 * Fills in the placeholders in one pass, so that an argument that looks like one stays as it is. With no placeholder,
 * `args` are appended.
 */
export function fillIn(body: string, args: string): string {
  const isCode = new Uint8Array(body.length);
  for (const { 0: code, index } of body.matchAll(CODE)) isCode.fill(1, index, index + code.length);
  const words = wordsOf(args);
  let tookArguments = false;
  let bytes = Buffer.byteLength(body);
  const filled = body.replace(PLACEHOLDER, (text, escaped: string | undefined, name: string, position: number) => {
    if (escaped !== "") return text.slice(1);
    const value = name === "ARGUMENTS" ? args : words[indexOf(name)];
    if (value === undefined && isCode[position]) return text;
    tookArguments = true;
    bytes += Buffer.byteLength(value ?? "") - text.length;
    if (bytes > LIMITS.line)
      throw usageError(`with its arguments, the command is over the limit of ${formatLimit(LIMITS.line)}`);
    return value ?? "";
  });
  return args && !tookArguments ? `${filled}\n\n${args}` : filled;
}

/** `$1` and `$ARGUMENTS[0]` are both the first word. */
function indexOf(name: string): number {
  const [, inBrackets] = /\[(\d+)\]/.exec(name) ?? [];
  return inBrackets ? Number(inBrackets) : Number(name) - 1;
}

// Splits the arguments into words. They may be prose, so an unclosed quote is not an error.
function wordsOf(args: string): string[] {
  try {
    return splitWords(args);
  } catch {
    return args.split(/\s+/);
  }
}

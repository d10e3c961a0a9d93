import { parseHead } from "../../loop/parse/line.js";
import { commandOf, quote } from "../../system/text/words.js";

/** Rebuilds a line from the shell's words. A word is quoted again only if loopchat would otherwise split it. */
export function lineFromWords([first = "", ...rest]: string[]): string {
  const command = commandOf(first);
  if (!command || command.args || rest.length === 0) return [first, ...rest].join(" ");
  // `loopchat /run 'make | tail'` is a command line, as it would be for `sh -c`.
  if (command.name === "run" && rest.length === 1) return `${first} ${rest[0]}`;

  const quoted = rest.map((word) => word.replace(/^(--[\w-]+=)?(.*)$/s, (_, name = "", value) => name + quote(value)));
  const headLength = command.name === "loop" ? countHeadWords(quoted) : rest.length;
  const body = headLength < rest.length ? [lineFromWords(rest.slice(headLength))] : [];
  return [first, ...quoted.slice(0, headLength), ...body].join(" ");
}

function countHeadWords(quoted: string[]): number {
  try {
    const { body } = parseHead(quoted.join(" "));
    let count = quoted.length;
    let bodyLeft = body.length;
    while (bodyLeft > 0) {
      count--;
      bodyLeft -= (quoted[count]?.length ?? 0) + " ".length;
    }
    return count;
  } catch {
    // /loop itself reports the error.
    return quoted.length;
  }
}

import { parseHead } from "../../loop/parse/line.js";
import { commandOf, UnclosedQuote } from "../../system/text/words.js";

/** Whether text added to `typed` could still name a command, or give a loop its options. */
export function awaitsCommand(typed: string): boolean {
  if (/^\s*["'“‘]?(\/\S*)?$/.test(typed)) return true;
  const head = /^\s*\/(?:loop|loops\s+launch\s+loop)\s(.*)/is.exec(typed)?.[1];
  if (head === undefined) return commandOf(typed)?.name === "loops";
  try {
    const { body } = parseHead(head);
    return awaitsCommand(body) || /^(every\s*|-+)$/i.test(body);
  } catch (error) {
    // Text added inside an open quote is only part of an option's value.
    return !(error instanceof UnclosedQuote);
  }
}

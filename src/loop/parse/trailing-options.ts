import { startsWithOption, takeOption } from "./options.js";
import { loopSpec } from "./spec.js";

/** Only this much of a prompt's end is searched, so that a long one is read in linear time. */
const MAX_TAIL_LENGTH = 2000;
const DASHES = /(?<=\s)(?:--|[\u2013\u2014])(?=[a-z])/gi;
/** A number is an option's value even if it is out of range, as in `--count 500`. */
const WITH_NUMBER = /^\S+?[ =]\$?\d\S*/;

/** Returns the loop options that a prompt of one line ends in, as typed, or "". A question ends in none. */
export function trailingOptionsOf(prompt: string): string {
  if (prompt.includes("\n") || /[?？]$/.test(prompt)) return "";
  const tail = prompt.slice(-MAX_TAIL_LENGTH);
  const starts = [...tail.matchAll(DASHES)].map(({ index }) => index);
  const start = starts.find((index) => !isSpokenOf(tail.slice(0, index)) && isOnlyOptions(tail.slice(index)));
  return start === undefined ? "" : tail.slice(start);
}

/**
 * Whether the text before an option makes it a part of the sentence, as in "explain the --watch flag" or a
 * quotation.
 */
function isSpokenOf(before: string): boolean {
  const isQuoted = before.split(/["`]/).length % 2 === 0;
  return isQuoted || /\b(the|an?|does)\s+$/i.test(before);
}

function isOnlyOptions(text: string): boolean {
  let rest: string | undefined = text;
  while (rest && startsWithOption(rest)) rest = afterOption(rest)?.trimStart();
  return rest === "";
}

function afterOption(text: string): string | undefined {
  const attempt = (option: string) => {
    try {
      return takeOption(option, loopSpec(), new Set());
    } catch {
      return undefined;
    }
  };
  return attempt(text) ?? attempt(text.replace(WITH_NUMBER, (option) => option.replace(/(?<=[ =]).*/, "1")));
}

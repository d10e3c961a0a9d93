import { Failure } from "../failure.js";

const DOUBLE = '"“”„';
const SINGLE = "'‘’‚";
const isLetter = (char = "") => /[\p{L}\p{N}]/u.test(char);

type Word = { value: string; rest: string };

export class UnclosedQuote extends Failure {}

/**
 * Reads the word at the start of `text`. Straight or curled quotes group; one that touches a letter on
 * its outer side is an apostrophe. Backslashes stay as typed, except before a quote that they escape.
 */
export function readWord(text: string): Word {
  // In `'grep -c 'done' state'` the inner quotes are not apostrophes, so the word is also read as a shell would read
  // it.
  const asShell = /^(?=['"])(?:'[^']*'|"(?:\\.|[^"\\])*"|[^\s'"\\])+(?=\s|$)/s.exec(text)?.[0] ?? "";
  try {
    const word = readUntilSpace(text, isLetter);
    const read = text.slice(0, text.length - word.rest.length);
    if (read.length >= asShell.length || !/[^\p{L}\p{N}]['"]\p{L}/u.test(read)) return word;
  } catch (error) {
    if (!asShell) throw error;
  }
  return { ...readUntilSpace(asShell, () => false), rest: text.slice(asShell.length) };
}

function readUntilSpace(text: string, makesApostrophe: typeof isLetter): Word {
  let value = "";
  let index = 0;
  while (index < text.length && !/\s/.test(text.charAt(index))) {
    const char = text.charAt(index);
    const opensQuote = (DOUBLE + SINGLE).includes(char) && (!makesApostrophe(text[index - 1]) || text.startsWith("-"));
    if (opensQuote) {
      const quoted = readQuoted(text, index, makesApostrophe);
      value += quoted.value;
      index = quoted.end;
    } else {
      const escapesQuote = char === "\\" && /['"]/.test(text.charAt(index + 1));
      if (escapesQuote) index++;
      value += text.charAt(index);
      index++;
    }
  }
  return { value, rest: text.slice(index) };
}

function readQuoted(text: string, start: number, makesApostrophe: typeof isLetter): { value: string; end: number } {
  const opener = text.charAt(start);
  const family = DOUBLE.includes(opener) ? DOUBLE : SINGLE;
  const closers = opener === family[0] ? opener : family;
  let value = "";
  for (let index = start + 1; index < text.length; index++) {
    const char = text.charAt(index);
    const next = text.charAt(index + 1);
    if (opener === '"' && char === "\\" && (next === '"' || next === "\\")) {
      value += next === '"' ? next : char + next;
      index++;
    } else if (closers.includes(char) && !makesApostrophe(next)) return { value, end: index + 1 };
    else value += char;
  }
  throw new UnclosedQuote("usage", `the quote in ${text.slice(0, 60)} is never closed`);
}

export function splitWords(text: string): string[] {
  const words: string[] = [];
  for (let rest = text.trim(); rest; ) {
    const word = readWord(rest);
    words.push(word.value);
    rest = word.rest.trimStart();
  }
  return words;
}

/** Removes the quotes from `text` if it is one quoted word. */
export function unquote(text: string): string {
  if (!(DOUBLE + SINGLE).includes(text.charAt(0))) return text;
  try {
    const { value, rest } = readWord(text);
    return rest ? text : value;
  } catch {
    return text;
  }
}

/** Quotes `word` so that both the shell and `readWord` give it back unchanged. */
export const quote = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;

/**
 * Returns the slash command that a line starts with. `/etc/hosts is what?` has none, nor has a line after a line break.
 */
export function commandOf(line: string): { name: string; args: string } | undefined {
  const [head, name] = /^[^\S\n]*\/([\p{L}\p{N}_-]+(?::[\p{L}\p{N}_-]+)*|$)(?=\s|$)[^\S\n]*/u.exec(line) ?? [];
  if (head === undefined || name === undefined) return undefined;
  return { name: name.toLowerCase(), args: line.slice(head.length).trimEnd() };
}

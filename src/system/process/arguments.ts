import { Scope } from "../time/scope.js";
import type { Children } from "./children.js";
import { runsGit } from "./git.js";

// Finds the words that the programs of a shell line will be given, without running any of them.

const EXPANSION_LIMIT_MS = 2000;
const WORD = /(?:'[^']*'|"[^"]*"|[^\s'"`;&|<>()])+/g;
const QUOTED = /'([^']*)'|"([^"]*)"/g;

/** Such a word has no shell syntax but wildcards, so the shell can expand it without its quotes. */
const ONLY_A_PATTERN = /^[\w./*?[\]-]+$/;

const unquoted = (word: string) => word.replace(QUOTED, "$1$2");

/** A word with `$`, a backtick or a backslash is never given to the shell, because it could run something. */
const isSafePattern = (word: string) => /[*?[{]/.test(word.replace(QUOTED, "")) && !/[$`\\]/.test(word);

export const wordsIn = (line: string): string[] => (line.match(WORD) ?? []).map(unquoted);

/** Returns what the shell makes of the line's patterns, such as `*.pem`. It rejects if that takes too long. */
export async function expandPatternsIn(line: string, children: Children, outer?: AbortSignal): Promise<string[]> {
  const words = line.match(WORD) ?? [];
  // git matches a quoted pattern itself.
  const ofGit = runsGit(words) ? words.map(unquoted).filter((word) => ONLY_A_PATTERN.test(word)) : [];
  const patterns = [...words, ...ofGit].filter(isSafePattern);
  if (patterns.length === 0) return [];
  const script = patterns.map((pattern) => `printf '%s\\n' ${pattern}`).join("\n");
  let names = "";
  const onOutput = (text: string) => {
    names += text;
  };
  const scope = new Scope(outer).abortAfter(EXPANSION_LIMIT_MS, "too slow");
  await scope.run((signal) => children.run({ script }, { signal, onOutput }));
  return names.split("\n").filter(Boolean);
}

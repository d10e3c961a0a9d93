import { basename } from "node:path";
import type { Env } from "../../../system/folders.js";
import { type Call, feedsPipe, isNegated, WRAPPERS } from "../../../system/process/calls.js";
import { findProgram } from "../../../system/process/find-program.js";

// Decides which programs a shell line could not find, and whether that makes its result unreliable.

/** Matches the start of a shell's error, which is the only part that is the same in every locale. */
export const SHELL_PREFIX = /^(?:\/bin\/)?(?:ba|da)?sh: /;
export const SHELL_OR_WRAPPER_ERROR = new RegExp(
  `(?:${SHELL_PREFIX.source}|^(?:${WRAPPERS.join("|")}): ).{1,1000}`,
  "gm",
);

export const tokensOf = (outputLine: string): string[] => outputLine.split(/[\s:'"‘’“”„«»]+/);

/** Whether an error from a shell or a wrapper says that `program` cannot be run. */
export function saysCannotRun(program: string, outputLine: string, env: Env): boolean {
  if (!program) return false;
  const isByShell = SHELL_PREFIX.test(outputLine);
  // The error may name the program by a full path, which the shell has expanded or found on PATH.
  const isItsPath = (field: string) => field.includes("/") && basename(field) === basename(program);
  const fields = isByShell ? outputLine.split(": ").slice(1, -1) : tokensOf(outputLine);
  if (fields.some(isItsPath)) return true;
  if (!fields.includes(program) || findProgram(program, env)) return false;
  // A shell built-in is not on PATH either, so the wording is checked too. The shells that need this print only
  // English.
  const isNotFound =
    outputLine.endsWith(`${program}: not found`) || outputLine.endsWith(`${program}: command not found`);
  return isNotFound || !isByShell;
}

/** Whether the line still works if `call` is missing, because it has a fallback or its result is never used. */
export function isOptional(call: Call, calls: Call[], line: string): boolean {
  const index = calls.indexOf(call);
  const before = calls[index - 1];
  const after = calls[index + 1];
  if (call.next !== "||") return call.isNested && after !== undefined && isUnreadAssignment(after, line);
  // `||` is no fallback after a pipe, where it handles a status such as grep's, nor as `|| true` in a substitution.
  const endsPipe = before !== undefined && feedsPipe(before);
  const isOnlyHidden = call.isNested && (after?.program === "true" || after?.program === ":");
  return !endsPipe && !isOnlyHidden && !isNegated(call);
}

/** Matches a call such as `v=$(program); …`, where nothing reads `v` or the exit status. */
function isUnreadAssignment({ words, next }: Call, line: string): boolean {
  const variable = /^(\w+)=\$\(\)$/.exec(words.join(" "))?.[1];
  const mentions = line.split(/\W+/).filter((word) => word === variable);
  return mentions.length === 1 && next === ";" && !line.includes("$?");
}

/** Whether a missing program would go unnoticed in this call: a pipe, a substitution or `!` hides its failure. */
export const hidesMissingProgram = (call: Call): boolean => call.isNested || feedsPipe(call) || isNegated(call);

import { basename } from "node:path";
import type { Env } from "../../../system/folders.js";
import { findProgram } from "../../../system/process/shell.js";
import { type Call, feedsPipe, isNegated, WRAPPERS } from "./calls.js";

// Which programs a line lacked, and what that does to its result.

/** Only the start of such a line is the same in every locale. */
export const SHELL_PREFIX = /^(?:\/bin\/)?(?:ba|da)?sh: /;
export const SHELL_OR_WRAPPER_ERROR = new RegExp(
  `(?:${SHELL_PREFIX.source}|^(?:${WRAPPERS.join("|")}): ).{1,1000}`,
  "gm",
);

export const tokensOf = (outputLine: string): string[] => outputLine.split(/[\s:'"‘’“”„«»]+/);

/** Whether `said`, by a shell or a wrapper, is that it cannot run `program`. */
export function saysCannotRun(program: string, outputLine: string, env: Env): boolean {
  if (!program) return false;
  const isByShell = SHELL_PREFIX.test(outputLine);
  // The shell has expanded the path, or found it on PATH.
  const isItsPath = (field: string) => field.includes("/") && basename(field) === basename(program);
  const fields = isByShell ? outputLine.split(": ").slice(1, -1) : tokensOf(outputLine);
  if (fields.some(isItsPath)) return true;
  if (!fields.includes(program) || findProgram(program, env)) return false;
  // A built-in is on no PATH either. The shells that need this have only English.
  const isNotFound =
    outputLine.endsWith(`${program}: not found`) || outputLine.endsWith(`${program}: command not found`);
  return isNotFound || !isByShell;
}

/** The line can do without it: it has a fallback, or its result goes nowhere. */
export function isOptional(call: Call, calls: Call[], line: string): boolean {
  const index = calls.indexOf(call);
  const before = calls[index - 1];
  const after = calls[index + 1];
  if (call.next !== "||") return call.isNested && after !== undefined && isUnreadAssignment(after, line);
  // After a pipe, `||` is there for a status such as grep's. In a substitution, `|| true` only hides the failure.
  const endsPipe = before !== undefined && feedsPipe(before);
  const isOnlyHidden = call.isNested && (after?.program === "true" || after?.program === ":");
  return !endsPipe && !isOnlyHidden && !isNegated(call);
}

/** As in `v=$(program); …` where nothing reads `v` or the status. */
function isUnreadAssignment({ words, next }: Call, line: string): boolean {
  const variable = /^(\w+)=\$\(\)$/.exec(words.join(" "))?.[1];
  const mentions = line.split(/\W+/).filter((word) => word === variable);
  return mentions.length === 1 && next === ";" && !line.includes("$?");
}

/** In a pipe, a substitution or a negation, a program that is not there seems to have answered. */
export const hidesMissingProgram = (call: Call): boolean => call.isNested || feedsPipe(call) || isNegated(call);

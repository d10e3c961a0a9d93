import { basename } from "node:path";
import type { Env } from "../../../system/folders.js";
import type { Call } from "../../../system/process/calls.js";
import { SHELL_PREFIX } from "./missing.js";

// Recognizes an error that only quotes a program's argument, such as `cat: ready.txt: No such file`.

/** These programs print their arguments, or lines that match them, as their normal output. */
const PRINTERS = ["echo", "printf", "grep", "egrep", "rg", "awk", "sed", "jq"];

/** Returns a call's words and their parts, since an error may quote only a file's name or an option's value. */
export function namesIn({ words }: Call, env: Env): string[] {
  const expanded = words.map((word) => word.replace(/\$\{?(\w+)\}?/g, (_, variable) => `/${env[variable] ?? ""}/`));
  const parts = expanded.flatMap((word) => word.split(/[/:={},*]/));
  return [...words, ...parts].filter(Boolean);
}

/** Whether a line of output contains `name` only because it is an error from `call` about that argument. */
export function isErrorOfCall(call: Call, name: string, outputLine: string, hasFailed: boolean): boolean {
  if (hasFailed && !PRINTERS.includes(call.program)) return true;
  // If the call has not failed, the line must look like an error: `program: … name: reason`, or the name in quotes.
  const prefix = basename(outputLine.slice(0, Math.max(0, outputLine.indexOf(": "))));
  const isByCall = prefix === basename(call.program) && prefix !== basename(name);
  const isSetOff = /^[^\w .,/-]/.test(outputLine.slice(outputLine.indexOf(name) + name.length));
  return isSetOff && (isByCall || SHELL_PREFIX.test(outputLine));
}

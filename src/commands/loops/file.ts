import { existsSync, readFileSync, realpathSync } from "node:fs";
import type { LoopSpec } from "../../events/loop-config.js";
import type { Loop } from "../../loop/core/loop.js";
import { formatLoopArgs } from "../../loop/parse/format.js";
import type { Loops } from "../../loop/run/loops.js";
import { reasonOf, usageError } from "../../system/failure.js";
import { resolvePath } from "../../system/folders.js";
import { jsonLine, parseJson } from "../../system/json.js";
import { LIMITS } from "../../system/limits.js";
import { checkSmallFile } from "../../system/text/bytes.js";
import { decodeExactly } from "../../system/text/text-file.js";
import { commandOf } from "../../system/text/words.js";
import type { CommandContext } from "../command.js";

// Helpers for both saving and loading a file of loops. docs/stored-files.md describes the format.

export const isComment = (line: string) => line.trimStart().startsWith("#");

export function lineOf(spec: LoopSpec): string {
  const context = spec.context === "chat" ? "last" : spec.context;
  // A repeating loop that has begun is saved without --at, because a time in the past would be refused on loading.
  const hasBegun = spec.intervalMs !== undefined && Date.parse(spec.at ?? "") < Date.now();
  const args = formatLoopArgs({ ...spec, background: true, context, at: hasBegun ? undefined : spec.at });
  const isPlain = !/[\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029]/.test(args) && args.isWellFormed();
  return `/loop ${isPlain ? args : jsonLine(args).trimEnd()}`;
}

/** Returns the arguments of a /loop line, or undefined for any other line. */
export function argsOf(line: string): string | undefined {
  const command = commandOf(line);
  if (command?.name !== "loop") return undefined;
  const decoded = parseJson(command.args);
  return typeof decoded === "string" ? decoded : command.args;
}

/** Maps each session, then each file that it has loaded or saved, then each line of that file, to its loop. */
const loopsOfLines = new WeakMap<Loops, Map<string, Map<string, Loop>>>();

export function loopsIn({ loops }: CommandContext, path: string): Map<string, Loop> {
  const files = loopsOfLines.get(loops) ?? new Map<string, Map<string, Loop>>();
  const lines = files.get(path) ?? new Map<string, Loop>();
  files.set(path, lines);
  loopsOfLines.set(loops, files);
  return lines;
}

export function realPathOf({ session }: CommandContext, file: string): string {
  const named = resolvePath(file, session.settings);
  return existsSync(named) ? realpathSync(named) : named;
}

export function orRefuse<T>(verb: string, file: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw usageError(`cannot ${verb} ${file}: ${reasonOf(error)}`);
  }
}

export function readLinesOf(path: string): string[] {
  checkSmallFile(path, LIMITS.line);
  return decodeExactly(readFileSync(path)).split("\n");
}

import { createHash } from "node:crypto";
import { parseLine, shapeOf } from "../filters/noise/values.js";
import type { Look } from "../output/look.js";
import type { CommandOutput } from "../output/scan.js";

// Judges the output of a check that has exited. output/diagnostics/failure.ts says what "failed" means.

/** A longer output is named by its hash, as taking the values out of every line at each look costs too much. */
const MAX_LINES = 1000;

export const hasFailed = ({ diagnostics, exitCode }: CommandOutput): boolean =>
  diagnostics.statuses.hasLineFailed(exitCode);

/** Returns why the first of the commands that have failed did so. Its stderr is last, and so preferred. */
export function reasonOfFailure(seen: CommandOutput[]): string | undefined {
  const failed = seen.find(hasFailed);
  if (!failed) return undefined;
  const lastLine = failed.excerpt.trimEnd().split("\n").at(-1) ?? "";
  return lastLine.trim() || describeFailedStage(failed) || `exit status ${failed.exitCode}`;
}

/**
 * Names a stage of a pipe that has failed, which the line's exit status does not show. It is empty if there is
 * none.
 */
export function describeFailedStage({ diagnostics }: CommandOutput): string {
  const stage = diagnostics.statuses.failedStage;
  return stage ? `${stage.call.program} exited with status ${stage.status}` : "";
}

/** Whether a failing command has printed what it did before, apart from durations, times and the ids of one run. */
export function isSameFailure(before: CommandOutput, now: CommandOutput): boolean {
  const isComparable = before.exitCode === now.exitCode && before.isWhole && now.isWhole;
  if (!isComparable || before.compared.length !== now.compared.length) return false;
  return now.compared.every((line, index) => areAlike(before.compared[index] as string, line));
}

/** Returns a name for what the looks show, which their times and durations do not affect unless they are very long. */
export function keyOf(looks: Look[]): string {
  const shapeOfOutput = ({ compared, hash }: CommandOutput) =>
    compared.length > MAX_LINES ? hash : compared.map(withoutValues);
  const shapes = looks.map(({ output }) => [output.exitCode, shapeOfOutput(output)]);
  return createHash("sha256").update(JSON.stringify(shapes)).digest("hex").slice(0, 16);
}

const withoutValues = (line: string) => shapeOf(parseLine(line));

const areAlike = (one: string, other: string) => one === other || withoutValues(one) === withoutValues(other);

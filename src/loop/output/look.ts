import type { CommandOutput } from "./scan.js";

/** One run of a watched command: its output, and when it started and ended, in milliseconds. */
export interface Look {
  output: CommandOutput;
  from: number;
  to: number;
  /** The look is from a state of an earlier version, which did not keep stdout and stderr apart. */
  isMerged?: boolean;
}

/** The least and the most time, in seconds, that can have passed between the outputs of two looks. */
export interface Elapsed {
  least: number;
  most: number;
}

export const elapsedBetween = (old: Look, now: Look): Elapsed => ({
  least: (now.from - old.to) / 1000,
  most: (now.to - old.from) / 1000,
});

import type { Budget } from "./facts.js";

/** A loop's options as the user gave them. */
export interface LoopSpec {
  /** The line as it was typed, if the loop came from one. */
  line?: string;
  name?: string;
  body: string;
  /**
   * Whether the body is a slash command. It is decided once, so that text from a model, a plugin or a paste never runs
   * as one.
   */
  isCommand: boolean;
  intervalMs?: number;
  /** The longest interval of a range such as `30s..10m`. `intervalMs` is the shortest. */
  slowestMs?: number;
  cron?: string;
  /** The time of the first run, which is the only run if there is no interval. Planning makes it an absolute time. */
  at?: string;
  count?: number;
  forMs?: number;
  timeoutMs?: number;
  model?: string;
  context?: "chat" | "last" | "fresh";
  budget?: Budget;
  background: boolean;
  watch: string[];
  follow?: string;
  ignore: RegExp[];
  ignoreNoise?: boolean;
  ignoreDrift?: boolean;
  changes: boolean;
  until?: RegExp;
  failOn?: RegExp;
  untilOk: boolean;
  untilTrue?: string;
  /** How many looks or ticks in a row it takes to act on a change or a condition. */
  confirm?: number;
  notify: boolean;
  notifyIf?: string;
  keepGoing?: boolean;
  /** Allow rules for this loop alone. Only `loop_start` sets them, so they are no part of `line`. */
  allow?: string[];
}

/** What the body does: calls the model, runs a program, or neither. */
export type BodyKind = "model" | "program" | "builtin";

/** A spec that has been checked, with its defaults filled in. */
export interface LoopConfig extends LoopSpec {
  kind: BodyKind;
  timeoutMs: number;
  context: NonNullable<LoopSpec["context"]>;
  /** How many ticks run even if `forMs` has passed. */
  minTicks: number;
  maxModelCalls?: number;
  /** A secret file that the loop's commands name. Their output then goes with no prompt but the loop's own. */
  secretFile?: string;
}

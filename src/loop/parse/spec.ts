import type { Budget } from "../../events/facts.js";
import { MINUTE } from "../../system/time/duration.js";

export const MOST_ITERATIONS = 100;
export const DEFAULT_COUNT = 10;
export const CONTEXTS = ["chat", "last", "fresh"] as const;

/** A loop as it was asked for. */
export interface LoopSpec {
  /** As it was typed, if it was. */
  line?: string;
  body: string;
  /** Decided once, so that text from a model, a plugin or a paste is never taken for a command. */
  isCommand: boolean;
  intervalMs?: number;
  /** Of a self-paced interval, whose other end is `intervalMs`. */
  slowestMs?: number;
  cron?: string;
  count?: number;
  forMs?: number;
  timeoutMs: number;
  model?: string;
  context?: (typeof CONTEXTS)[number];
  budget?: Budget;
  background: boolean;
  watch: string[];
  follow?: string;
  ignore: RegExp[];
  ignoreNoise?: boolean;
  changes: boolean;
  until?: RegExp;
  failOn?: RegExp;
  untilOk: boolean;
  untilTrue?: string;
  notify: boolean;
  notifyIf?: string;
}

export const loopSpec = (given: Partial<LoopSpec> = {}): LoopSpec => ({
  body: "",
  isCommand: false,
  timeoutMs: 10 * MINUTE,
  background: false,
  watch: [],
  ignore: [],
  changes: false,
  untilOk: false,
  notify: false,
  ...given,
});

/** Whether the loop observes a command of its own, apart from its body. */
export const isWatch = ({ watch, follow }: LoopSpec): boolean => watch.length > 0 || follow !== undefined;

/** What the body does: calls the model, runs a program, or neither. */
export type BodyKind = "model" | "program" | "builtin";

/** A spec that has been checked, with its defaults filled in. */
export interface Terms extends LoopSpec {
  kind: BodyKind;
  context: NonNullable<LoopSpec["context"]>;
  /** Ticks that run even when `forMs` has passed. */
  leastTicks: number;
  mostModelRuns?: number;
}
